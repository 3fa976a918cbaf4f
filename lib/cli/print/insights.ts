import { plural } from "../../base/text.ts";
import { actorLabel } from "../../operation/actor.ts";
import type { Insights, Totals } from "../../work/usage/insights.ts";
import { type Cost, TOKEN_KINDS } from "../../work/usage/records.ts";
import type { Output } from "../output.ts";

const HEADINGS = ["", "requests", "input", "output", "cache read", "cache write", "reasoning", "cost"];

function describeCost({ micros, currency, basis }: Cost): string {
  return `${(micros / 1e6).toFixed(6).replace(/0{1,4}$/, "")} ${currency}${basis === "list-price" ? " at list price" : ""}`;
}

/** A `+` marks a sum that some requests gave no figure for. */
function rowOf(name: string, totals: Totals): string[] {
  const { requests, costs } = totals;
  const partial = (known: number): string => (known < requests ? "+" : "");
  const tokens = TOKEN_KINDS.map((kind) => totals[kind]).map(({ sum, known }) =>
    sum === null ? "unknown" : `${sum}${partial(known)}`,
  );
  const priced = costs.reduce((sum, { known }) => sum + known, 0);
  const cost = costs.length === 0 ? "unknown" : `${costs.map(describeCost).join(", ")}${partial(priced)}`;
  return [name, String(requests), ...tokens, cost];
}

export function printInsights({ total, groups, groupsLeftOut, runningTotals }: Insights, out: Output): void {
  if (groups.length === 0) {
    out.line("No usage is recorded for that time.");
    return;
  }
  const rows = [...groups.map((group) => rowOf(group.name ?? "unknown", group)), rowOf("total", total)];
  out.table([HEADINGS.map((heading) => out.paint("bold", heading)), ...rows]);
  if (rows.some((row) => row.slice(1).some((cell) => cell.endsWith("+"))))
    out.line("+ at least: some requests gave no such figure.");
  if (groupsLeftOut > 0) out.line(`The total includes ${plural(groupsLeftOut, "more row")}.`);
  if (total.completions > 0) out.line(`${plural(total.completions, "completion")} of unknown usage.`);
  if (runningTotals.length > 0) out.line("Sessions' latest running totals, which are in no sum:");
  out.table(
    runningTotals.map(({ actor, model, inputTokens, outputTokens, cost }) => [
      actorLabel(actor),
      model ?? "unknown",
      `input ${inputTokens ?? "unknown"}`,
      `output ${outputTokens ?? "unknown"}`,
      cost ? describeCost(cost) : "",
    ]),
    "  ",
  );
}
