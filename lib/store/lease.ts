import { SkeinError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";
import { isEphemeral } from "./state/backend.ts";
import { type KeyPart, KeySpace, nextInSequence } from "./state/key-space.ts";
import type { StateReader, Transaction } from "./state/transaction.ts";

/** An actor holds a thing until a time, under a fence that rises whenever the thing changes hands. */
export interface Lease<Data> {
  holder: string;
  fence: number;
  since: number;
  term: LeaseTerm;
  data: Data;
}

export type ParentTerm = { parent: string; fence: number };
export type LeaseTerm = { until: number } | ParentTerm;

/** For a time, or for as long as another lease lasts, so that renewing that one renews this one too. */
export type Term = { ttlMs: number } | ParentTerm;

export interface Claim<Data> {
  holder: string;
  term: Term;
  data: Data;
  /** Takes the lease from another holder even though it has not lapsed. */
  takeover?: boolean;
}

const FENCES_IN_AN_EPOCH = 2 ** 20;
export const LAST_EPHEMERAL_FENCE = "live/fence";

/**
 * A durable lease opens a new epoch. Ephemeral ones count within an epoch of their own, which spares them a
 * sync; if `live/` is lost the count is lost with it, and the next epoch starts above all that were issued.
 */
async function nextFence(tx: Transaction, key: string): Promise<number> {
  const last = isEphemeral(key) ? await tx.get<number>(LAST_EPHEMERAL_FENCE) : undefined;
  const hasRoom = last !== undefined && (last + 1) % FENCES_IN_AN_EPOCH !== 0;
  const fence = hasRoom ? last + 1 : (await nextInSequence(tx, "epoch")) * FENCES_IN_AN_EPOCH;
  if (isEphemeral(key)) tx.put(LAST_EPHEMERAL_FENCE, fence);
  return fence;
}

/**
 * Ends every durable lease in a store that was restored from a backup. The original may have issued any number
 * of fences since, so the epoch leaps: to the time in seconds, which also sets one restore above the last.
 */
export async function fenceAllLeases(tx: Transaction): Promise<number> {
  const epoch = (await tx.get<number>("sequence/epoch")) ?? 0;
  tx.put("sequence/epoch", Math.max(epoch + FENCES_IN_AN_EPOCH, Math.floor(tx.now / 1000)));
  let ended = 0;
  for (const [key, lease] of await tx.range<Partial<Lease<unknown>> | null>({ prefix: "" })) {
    if (typeof lease?.holder !== "string" || typeof lease.fence !== "number" || !lease.term) continue;
    tx.put(key, { ...lease, term: { until: 0 } });
    ended++;
  }
  return ended;
}

export async function isInForce(state: StateReader, { term }: { term: LeaseTerm }): Promise<boolean> {
  if ("until" in term) return state.now < term.until;
  const parent = await state.get<Lease<unknown>>(term.parent);
  return parent?.fence === term.fence && isInForce(state, parent);
}

export async function allInForce(state: StateReader, terms: readonly LeaseTerm[]): Promise<boolean> {
  for (const term of terms) if (!(await isInForce(state, { term }))) return false;
  return true;
}

/** The leases on one kind of thing. `get` and `list` return lapsed ones too. */
export class LeaseSpace<Data> extends KeySpace<Lease<Data>> {
  async inForce(state: StateReader, parts: readonly KeyPart[]): Promise<Lease<Data> | undefined> {
    const lease = await this.get(state, parts);
    return lease && (await isInForce(state, lease)) ? lease : undefined;
  }

  /** Takes the lease, or renews it under the same fence for its holder. Fails with `held` otherwise. */
  async acquire(tx: Transaction, parts: readonly KeyPart[], claim: Claim<Data>): Promise<Lease<Data>> {
    const { holder, term, data, takeover } = claim;
    const current = await this.inForce(tx, parts);
    if (current && current.holder !== holder && !takeover) {
      throw new SkeinError("held", `${quoted(parts.join(" "))} is held by ${quoted(current.holder)}`, {
        details: { holder: current.holder, fence: current.fence },
      });
    }
    const kept = current?.holder === holder ? current : undefined;
    const lease: Lease<Data> = {
      holder,
      fence: kept?.fence ?? (await nextFence(tx, this.key(parts))),
      since: kept?.since ?? tx.now,
      term: "ttlMs" in term ? { until: tx.now + term.ttlMs } : term,
      data,
    };
    this.put(tx, parts, lease);
    return lease;
  }

  /** The lease, if it is still in force under `fence`. Fails with `stale` otherwise. */
  async verify(state: StateReader, parts: readonly KeyPart[], fence: number): Promise<Lease<Data>> {
    const lease = await this.inForce(state, parts);
    if (lease?.fence === fence) return lease;
    const fate = lease ? `has passed to ${quoted(lease.holder)}` : "has ended";
    throw new SkeinError("stale", `the lease on ${quoted(parts.join(" "))} ${fate}`);
  }

  async release(tx: Transaction, parts: readonly KeyPart[], fence: number): Promise<void> {
    await this.verify(tx, parts, fence);
    this.delete(tx, parts);
  }

  /** The term of a lease that lasts as long as this one. */
  termUnder(parts: readonly KeyPart[], { fence }: Lease<Data>): ParentTerm {
    return { parent: this.key(parts), fence };
  }
}
