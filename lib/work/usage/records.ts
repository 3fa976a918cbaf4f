import { encodeValue } from "../../../objects-format/cbor.ts";
import { sameBytes } from "../../base/bytes.ts";
import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import type { ActorId } from "../../operation/actor.ts";
import { KeySpace, nextInSequence } from "../../store/state/key-space.ts";
import type { Transaction } from "../../store/state/transaction.ts";

export const TOKEN_KINDS = [
  "inputTokens",
  "outputTokens",
  "cacheReadTokens",
  "cacheWriteTokens",
  "reasoningTokens",
] as const;
export type TokenKind = (typeof TOKEN_KINDS)[number];

export interface Cost {
  micros: number;
  currency: string;
  basis: "charged" | "list-price";
}

/** What someone says was used. Whatever is absent is unknown. */
export interface Usage extends Partial<Record<TokenKind, number | undefined>> {
  actor: ActorId;
  work?: number | undefined;
  agent?: string | undefined;
  provider?: string | undefined;
  model?: string | undefined;
  phase?: string | undefined;
  outcome?: string | undefined;
  commit?: string | undefined;
  /** `cumulative` is a session's running total; `completion` says only that something ended. */
  scope: "request" | "cumulative" | "completion";
  /** `provider` means copied from the provider's reply; it is still the caller's word. */
  basis: "reported" | "provider";
  cost?: Cost | undefined;
}

/** By time and number. */
export const usageRecords = new KeySpace<Usage>("usage/record");
/** By work, time and number. */
export const usageByWork = new KeySpace<true>("usage/work");
/** By actor and observation id: the time and number of its record. */
export const observations = new KeySpace<[number, number]>("usage/observation");

/** Records never change. An observation that comes again is dropped, whatever work its actor has moved on to. */
export async function recordUsage(
  tx: Transaction,
  usage: Usage,
  observation?: string,
): Promise<{ isNew: boolean; usage: Usage }> {
  const place =
    observation === undefined ? undefined : await observations.get(tx, [usage.actor, observation]);
  const earlier = place && (await usageRecords.get(tx, place));
  if (earlier) {
    const bytesOf = (each: Usage): Uint8Array => encodeValue({ ...each, work: undefined });
    if (sameBytes(bytesOf(earlier), bytesOf(usage))) return { isNew: false, usage: earlier };
    throw new SkeinError(
      "operation_reused",
      `observation ${quoted(observation!)} was recorded with other figures`,
    );
  }
  const key: [number, number] = [tx.now, await nextInSequence(tx, "usage")];
  usageRecords.put(tx, key, usage);
  if (usage.work) usageByWork.put(tx, [usage.work, ...key], true);
  if (observation !== undefined) observations.put(tx, [usage.actor, observation], key);
  return { isNew: true, usage };
}

export function clientOf(actor: ActorId): string | undefined {
  const client = actor.slice(0, actor.indexOf(":"));
  return ["cli", "user", "mcp"].includes(client) ? undefined : client;
}
