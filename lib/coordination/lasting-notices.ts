// A notice that must arrive has a durable copy, from which a session that lost it, or had not begun, takes it.
import { SkeinError } from "../base/errors.ts";
import { type ActorId, actorLabel } from "../operation/actor.ts";
import { allInForce } from "../store/lease.ts";
import type { Transaction } from "../store/state/transaction.ts";
import { keepLasting, MOST_WAITING, retract, revise } from "./notices.ts";
import { lastingNotices, type Notice, type Presence } from "./sessions.ts";

/** `text` is Skein's own wording, since State keeps it; someone's words go in `words`, and follow it in quotes. */
export async function notifyLastingly(
  tx: Transaction,
  actor: ActorId,
  text: string,
  options: Pick<Notice, "topic" | "words" | "during"> = {},
): Promise<void> {
  const kept: Notice[] = [];
  for (const notice of (await lastingNotices.get(tx, [actor])) ?? [])
    if (notice.text !== text && (await allInForce(tx, notice.during ?? []))) kept.push(notice);
  if (options.words && kept.length >= MOST_WAITING / 2)
    throw new SkeinError("limit", `${kept.length} messages wait for ${actorLabel(actor)} already`);
  keepLasting(tx, actor, [...kept, { ...options, text, lasting: tx.now }]);
  await requeue(tx, actor);
}

export async function retractLasting(tx: Transaction, actor: ActorId, topic: string): Promise<void> {
  const kept = (await lastingNotices.get(tx, [actor])) ?? [];
  keepLasting(
    tx,
    actor,
    kept.filter((notice) => notice.topic !== topic),
  );
  await retract(tx, actor, topic);
}

/** Makes up for a sender that was killed between its two copies, and for a queue that overflowed. */
export async function recoverNotices(tx: Transaction, { actor, onNotices }: Presence): Promise<void> {
  if (await requeue(tx, actor)) onNotices?.();
}

async function requeue(tx: Transaction, actor: ActorId): Promise<boolean> {
  const kept = await lastingNotices.get(tx, [actor]);
  if (kept) await revise(tx, actor, (waiting) => [...kept, ...waiting.filter(({ lasting }) => !lasting)]);
  return kept !== undefined;
}
