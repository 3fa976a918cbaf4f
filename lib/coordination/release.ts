import type { ActorId } from "../operation/actor.ts";
import type { Transaction } from "../store/state/transaction.ts";
import { releaseHolds } from "./holds.ts";
import { Memo } from "./memos.ts";
import { familyOf } from "./sessions.ts";

/** At a hub: the session's own machine has yet to hear that its holds were released. */
export const unheardReleases = new Memo<true>("released");

/** Frees the files of an actor and its subagents, whose sessions go on. */
export async function releaseFiles(tx: Transaction, actor: ActorId): Promise<void> {
  for (const { holder, data } of await familyOf(tx, actor)) {
    await releaseHolds(tx, holder, data.task);
    if (data.member) unheardReleases.put(tx, holder, true);
  }
}
