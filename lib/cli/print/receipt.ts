import { plainLine, plainLines } from "../../base/text.ts";
import { SECOND } from "../../base/units.ts";
import type { Receipt } from "../../evidence/receipt.ts";
import type { Log } from "../../evidence/receipt-logs.ts";
import type { Output } from "../output.ts";
import { paintOutcome } from "./checks.ts";

export function describeOutcome(out: Output, { outcome, reason, caveats = [] }: Receipt): string {
  const codes = plainLine([reason ?? [], ...caveats].flat().join(", "));
  return `${paintOutcome(out, outcome)}${codes && ` (${codes})`}`;
}

export function printCommands(out: Output, { commands }: Receipt): void {
  out.table(
    commands.map(({ id, outcome, exitCode, durationMs }) => [
      plainLine(id),
      paintOutcome(out, outcome),
      durationMs === undefined ? "" : `${(durationMs / SECOND).toFixed(1)}s`,
      exitCode ? plainLine(`exit code ${exitCode}`) : "",
    ]),
    "  ",
  );
}

/** Each line is set off, so that output cannot pass for Skein's own words. */
export function printLogs(out: Output, logs: readonly Log[]): void {
  for (const { command, text } of logs.filter((log) => log.text !== "")) {
    out.line(command === undefined ? "Notes:" : `Output of ${plainLine(command)}:`);
    for (const line of plainLines(text.replace(/\n$/, ""))) out.line(`  | ${line}`.trimEnd());
  }
}
