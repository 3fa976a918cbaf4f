// A caller that reaches a hub by URL alone shows it no files, so its holds are on whole files.
import type { Store } from "../../store/store.ts";
import { emptyHold, holds, NOWHERE, saveHold } from "../holds.ts";
import { type Presence, touchSession } from "../sessions.ts";

/** Ends the announcements of edits that have been made, or have failed. */
export function settleWholeFiles(
  { state }: Store,
  presence: Presence,
  paths: readonly string[],
  isMade: boolean,
): Promise<void> {
  return state.transact(async (tx) => {
    const { actor } = presence;
    const term = await touchSession(tx, presence);
    for (const path of paths) {
      const hold = (await holds.inForce(tx, [path, actor, NOWHERE.id]))?.data ?? emptyHold(path, NOWHERE);
      const hasLanded = hold.hasLanded || isMade;
      await saveHold(tx, actor, term, { ...hold, edits: hold.edits + 1, hasLanded, announced: [] });
    }
  });
}
