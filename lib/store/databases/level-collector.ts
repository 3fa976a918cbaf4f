import { setImmediate as nextTurn } from "node:timers/promises";
import type { GitObject, ObjectId } from "../../../objects-format/object.ts";
import { withLock } from "../../base/lock.ts";
import type { Collector } from "../gc/collector.ts";
import { repack } from "../gc/repack.ts";
import { DiskObjects } from "../objects/disk-objects.ts";
import type { Scratch } from "../scratch.ts";
import { Settings } from "../settings.ts";
import type { State } from "../state/state.ts";
import { DEFAULT_LOCK_TIMEOUT_MS as lockTimeoutMs } from "../store.ts";

const LONGEST_TURN_MS = 5;

/** A space's objects are packed as any store's are, in the hub's own process. */
export function levelCollector(
  directory: string,
  scratch: Scratch,
  state: State,
  closing: AbortSignal,
): Collector {
  let turnEnds = 0;
  /** Files are read without a pause, and requests must be served meanwhile. */
  async function giveWay(): Promise<void> {
    if (performance.now() < turnEnds) return;
    await nextTurn(undefined, { signal: closing });
    turnEnds = performance.now() + LONGEST_TURN_MS;
  }
  class UpkeepObjects extends DiskObjects {
    override renewsUnused = false;
    override async has(id: ObjectId): Promise<boolean> {
      await giveWay();
      return super.has(id);
    }
    override async read(id: ObjectId): Promise<GitObject> {
      await giveWay();
      return super.read(id);
    }
  }
  return {
    drain: () => scratch.drain(),
    collect: (options) =>
      withLock(`${directory}/locks/gc`, { timeoutMs: lockTimeoutMs }, () => {
        const objects = new UpkeepObjects(directory, scratch, lockTimeoutMs);
        const store = { directory, scratch, state, objects, lockTimeoutMs, settings: new Settings([]) };
        return repack(store, options).finally(() => objects.close());
      }),
  };
}
