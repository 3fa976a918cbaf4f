import { plainLine, plural, quoted } from "../base/text.ts";
import type { ActorId } from "../operation/actor.ts";
import { allInForce } from "../store/lease.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";
import type { Store } from "../store/store.ts";
import { dueNotices, lastingNotices, type Notice, sessions } from "./sessions.ts";

// Notices wait inside the actor's session. Every call reads that anyway, and they end with it.

const LONGEST_NOTICE = 1000;
export const MOST_WAITING = 64;
const MOST_IN_A_REPLY = 5;

/**
 * Queues one line for the actor's next reply that can carry text. Whatever in it comes from others must be
 * quoted already. An actor without a session is told nothing.
 */
export async function notify(
  tx: Transaction,
  actor: ActorId,
  text: string,
  options: Omit<Notice, "text"> = {},
): Promise<void> {
  const notice = { ...options, text: plainLine(text, LONGEST_NOTICE) };
  await revise(tx, actor, (waiting) =>
    [...waiting.filter(({ text }) => text !== notice.text), notice].slice(-MOST_WAITING),
  );
}

/** Queues a note that the reply in hand cannot carry. */
export async function notifyLines(tx: Transaction, actor: ActorId, note: string): Promise<void> {
  for (const line of note.split("\n")) await notify(tx, actor, line.replace(/^Skein: /, ""));
}

/** Takes back the notices on a topic that have not been delivered. */
export function retract(tx: Transaction, actor: ActorId, topic: string): Promise<void> {
  return revise(tx, actor, (waiting) => waiting.filter((notice) => notice.topic !== topic));
}

/** Removes the oldest notices that are due, and returns their lines. With none, it only reads. */
export async function collectNotices({ state, objects }: Store, actor: ActorId): Promise<string[]> {
  const due = await state.read((reader) => dueFor(reader, actor));
  if (due.length === 0) return [];
  // Words are read first, so that a notice whose words cannot be read stays queued.
  const lines = new Map<string, string>();
  for (const { text, words } of due.slice(0, MOST_IN_A_REPLY)) {
    const said = words && (await (await import("../timeline/words.ts")).readWords(objects, words));
    lines.set(text, words ? `${text} ${said ? quoted(said, LONGEST_NOTICE) : "(erased)"}` : text);
  }
  return state.transact(async (tx) => {
    const due = await dueFor(tx, actor);
    const taken = due.filter(({ text }) => lines.has(text));
    const isSettled = ({ text, topic }: Notice): boolean =>
      taken.some((each) => each.text === text || (topic !== undefined && each.topic === topic));
    await revise(tx, actor, (waiting) => waiting.filter((notice) => !isSettled(notice)));
    const kept = (taken.some(({ lasting }) => lasting) && (await lastingNotices.get(tx, [actor]))) || [];
    if (kept.length > 0)
      keepLasting(
        tx,
        actor,
        kept.filter((notice) => !isSettled(notice)),
      );
    // The durable copy says whether one has been delivered.
    const fresh = taken.filter(({ lasting, text }) => !lasting || kept.some((each) => each.text === text));
    const rest = due.length - taken.length;
    return [
      ...fresh.map(({ text }) => lines.get(text)!),
      ...(rest > 0 ? [`${plural(rest, "more notice")} will follow.`] : []),
    ];
  });
}

export function keepLasting(tx: Transaction, actor: ActorId, notices: Notice[]): void {
  if (notices.length > 0) lastingNotices.put(tx, [actor], notices);
  else lastingNotices.delete(tx, [actor]);
}

async function dueFor(state: StateReader, actor: ActorId): Promise<Notice[]> {
  const session = await sessions.inForce(state, [actor]);
  return session ? dueNotices(state, session.data) : [];
}

export async function revise(
  tx: Transaction,
  actor: ActorId,
  change: (waiting: Notice[]) => Notice[],
): Promise<void> {
  const session = await sessions.inForce(tx, [actor]);
  if (!session) return;
  const waiting: Notice[] = [];
  for (const notice of session.data.notices ?? [])
    if (await allInForce(tx, notice.during ?? [])) waiting.push(notice);
  sessions.put(tx, [actor], { ...session, data: { ...session.data, notices: change(waiting) } });
}

/** Learns from the transactions that a call makes anyway whether notices wait, so that none costs nothing. */
export class Mailbox {
  readonly #waiting = new Map<Store, ActorId>();

  /** For `Presence.onNotices`. */
  listener(store: Store, actor: ActorId): () => void {
    return () => this.#waiting.set(store, actor);
  }

  async collect(): Promise<string[]> {
    const lines: string[] = [];
    for (const [store, actor] of this.#waiting) lines.push(...(await collectNotices(store, actor)));
    return lines;
  }
}
