import { plainLine } from "../../base/text.ts";
import type { CheckView } from "../../evidence/checked-timeline.ts";
import type { Outcome } from "../../evidence/receipt.ts";
import { shortId } from "../../source/revisions.ts";
import type { Output, Style } from "../output.ts";

const STYLES: Partial<Record<string, Style>> & Record<Outcome, Style> = {
  passed: "green",
  failed: "red",
  incomplete: "yellow",
};

export function paintOutcome(out: Output, outcome: string): string {
  return out.paint(STYLES[outcome] ?? "dim", plainLine(outcome).replace("_", " "));
}

export function describeChecks(out: Output, checks: readonly CheckView[] = [], withIds = false): string {
  return checks
    .map(({ name, outcome, receipt, isObserved }) =>
      [
        plainLine(name, 64),
        paintOutcome(out, outcome),
        !isObserved && "(reported)",
        withIds && shortId(receipt),
      ]
        .filter(Boolean)
        .join(" "),
    )
    .join(", ");
}
