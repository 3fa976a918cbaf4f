import { setTimeout as sleep } from "node:timers/promises";
import { HOUR, MINUTE } from "../base/units.ts";
import { claimUpkeep, keepUpHub } from "../team/upkeep.ts";
import type { Hub } from "./hub.ts";

/** Does a day's upkeep when it is due. A run may be cut short at any point, so nobody waits for it to stop. */
export async function runUpkeep(hub: Hub, log: (entry: object) => void, signal: AbortSignal): Promise<void> {
  for (let pause = MINUTE; await sleep(pause, true, { signal }).catch(() => false); pause = HOUR) {
    try {
      if (!(await claimUpkeep(hub.state))) continue;
      const result = await keepUpHub(hub.database);
      const isSound = result.failures.length === 0 && result.repositories.every(({ missing }) => !missing[0]);
      if (!signal.aborted) log({ level: isSound ? "info" : "error", event: "upkeep", ...result });
    } catch (error) {
      if (!signal.aborted) log({ level: "error", event: "upkeep", error: (error as Error).message });
    }
  }
}
