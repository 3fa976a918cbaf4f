import { isKind, SkeinError } from "../../base/errors.ts";
import { actorLabel } from "../../operation/actor.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { headlineOf } from "../../timeline/words.ts";
import { decideForTeam } from "../team/admission.ts";
import { leaseOperation, refuseIfHeld, TAKE_FIELDS, whenFree } from "./lease-operations.ts";
import { checkName, checkTerm, resources, takeResource, viewLease } from "./resources.ts";

/** How many times a lease is renewed within its term. */
export const RENEWALS_IN_A_TERM = 3;

export const keepLease = leaseOperation(
  {
    name: "lease keep",
    summary: "Take, renew or end the lease of a running command",
    role: "contributor",
    input: {
      name: TAKE_FIELDS.name,
      note: TAKE_FIELDS.note,
      ttl: { type: "duration", required: true, help: "how long it lasts from now; no time ends it" },
      fence: { type: "integer", help: "the fence under which it was taken" },
    },
    async decide(context, { name, note, ttl: ttlMs, fence }) {
      const { store, actor: holder } = context;
      if (fence === undefined) {
        await refuseIfHeld(context, name);
        const data = { note: note && (await headlineOf(note)), isRunning: true };
        const claim = { holder, term: { ttlMs }, data };
        return viewLease(name, await store.state.transact((tx) => takeResource(tx, name, claim)));
      }
      return store.state.transact(async (tx) => {
        // One that only lapsed, as when the machine slept, carries on.
        const lease = await resources.get(tx, [checkName(name)]);
        if (lease?.fence !== fence || lease.holder !== holder) {
          const fate = lease ? `has passed to ${actorLabel(lease.holder)}` : "has ended";
          throw new SkeinError("stale", `the lease on ${name} ${fate}`);
        }
        if (ttlMs === 0) resources.delete(tx, [name]);
        else resources.put(tx, [name], { ...lease, term: { until: tx.now + checkTerm(ttlMs) } });
        return viewLease(name, (await resources.get(tx, [name])) ?? lease);
      });
    },
  },
  ({ LEASE }) => LEASE,
);

/** A short lease that its process keeps renewing, so that it lapses soon after that process is killed. */
export class RunningLease {
  readonly fence: number;
  readonly ttlMs: number;
  readonly #context: OperationContext;
  readonly #name: string;
  #renewedAt = Date.now();

  private constructor(context: OperationContext, name: string, fence: number, ttlMs: number) {
    this.#context = context;
    this.#name = name;
    this.fence = fence;
    this.ttlMs = ttlMs;
  }

  static async take(
    context: OperationContext,
    { name, note, wait, ttl }: { name: string; note: string | undefined; wait: number; ttl: number },
  ): Promise<RunningLease> {
    const { fence } = await whenFree(wait, () =>
      keepLease.run(context, { name, note, ttl, fence: undefined }),
    );
    return new RunningLease(context, name, fence, ttl);
  }

  /** The last renewal that succeeded will still stand when the next is due. */
  get isCertain(): boolean {
    return Date.now() + this.ttlMs / RENEWALS_IN_A_TERM < this.#renewedAt + this.ttlMs;
  }

  /** Fails with `stale` if it has been taken away. */
  async renew(): Promise<void> {
    const askedAt = Date.now();
    await this.#keep(this.ttlMs);
    this.#renewedAt = askedAt;
  }

  async release(): Promise<void> {
    await this.#keep(0).catch((error) => isKind(error, "stale") || Promise.reject(error));
  }

  /** A silent hub is given up on soon enough for the command to be ended while the lease still stands. */
  #keep(ttl: number): Promise<unknown> {
    const input = { name: this.#name, note: undefined, ttl, fence: this.fence };
    const timeoutMs = Math.ceil(this.ttlMs / (RENEWALS_IN_A_TERM + 1));
    return decideForTeam(this.#context, keepLease, input, ({ LEASE }) => LEASE, timeoutMs);
  }
}
