import { quoted } from "../../base/text.ts";
import { actorLabel } from "../../operation/actor.ts";
import type { PromiseSummary } from "./views.ts";

/** For terminals and agents alike: the words are quoted, and say whose they are. */
export function describePromise({ id, state, commitment, by }: Omit<PromiseSummary, "version">): string {
  const standing = { active: "steward", proposed: "proposed by", retired: "retired by" }[state];
  return `${id} ${quoted(commitment)} (${standing} ${actorLabel(by)})`;
}
