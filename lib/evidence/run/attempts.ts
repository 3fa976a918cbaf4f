import type { Link } from "../../../objects-format/cbor.ts";
import { type Lock, tryLock } from "../../base/lock.ts";
import { nameOf } from "../../base/paths.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { LeaseSpace } from "../../store/lease.ts";
import type { LocalStore } from "../../store/store.ts";
import { fileOwnRun } from "../receipt-filing.ts";
import type { RunnerName } from "../recipe.ts";
import { RUNNER_NAMED } from "./runners.ts";
import { removeScratch } from "./site.ts";

export interface Attempt {
  /** The lock that its process holds, which tells a run in progress from one whose process died. */
  slot: number;
  runner: RunnerName;
  /** Its last name is the run's id. */
  scratch: string;
  /** The receipt to file if it never reports. */
  interrupted: Link;
}

/** The runs that have begun on this machine and not reported, by tree and recipe. */
export const attempts = new LeaseSpace<Attempt>("attempt");

function lockSlot({ directory }: LocalStore, slot: number): Lock | undefined {
  return tryLock(`${directory}/locks/run-${slot}`);
}

export function takeSlot(store: LocalStore): Lock & { slot: number } {
  for (let slot = 0; ; slot++) {
    const lock = lockSlot(store, slot);
    if (lock) return { ...lock, slot };
  }
}

/** Files each attempt whose process died as interrupted, and clears what it left. Call with `ownSlot` still unused. */
export async function settleAbandoned(context: OperationContext, ownSlot?: number): Promise<void> {
  const { store, env } = context;
  for (const { parts, value } of await store.state.read((state) => attempts.list(state))) {
    const { slot, runner, scratch, interrupted } = value.data;
    const lock = slot === ownSlot ? undefined : lockSlot(store, slot);
    if (slot !== ownSlot && !lock) continue;
    try {
      // It may have reported between the listing and the lock.
      if ((await store.state.read((state) => attempts.get(state, parts)))?.fence !== value.fence) continue;
      await RUNNER_NAMED[runner].clear?.({ id: nameOf(scratch), env });
      if (/\/skein-run-[0-9a-f]{16}$/.test(scratch)) removeScratch(scratch);
      await fileOwnRun(context, interrupted.id);
      await store.state.transact(async (tx) => attempts.delete(tx, parts));
    } finally {
      lock?.release();
    }
  }
}
