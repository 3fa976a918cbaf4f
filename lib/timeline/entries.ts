import type { Link } from "../../objects-format/cbor.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import { type ActorId, sessionOf } from "../operation/actor.ts";
import type { GitId } from "../source/git-checkout.ts";
import type { Footing } from "../source/workspace-state.ts";
import { RecordKind } from "../store/objects/records.ts";
import { KeySpace, nextInSequence, type Row } from "../store/state/key-space.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";

export type Cause =
  | "manual"
  | "turn-start"
  | "turn-end"
  | "turn-interrupted"
  | "before-command"
  | "before-check"
  | "before-restore"
  | "restore"
  | "before-undo"
  | "undo"
  | "checkpoint"
  | "before-move"
  | "move"
  | "before-remove";

/** One moment of a checkout: which snapshot, who took it and why. */
export interface Entry {
  revision: Link;
  time: number;
  checkout: string;
  /** The commit that the checkout was on. */
  base?: GitId | undefined;
  /** What a fork of this entry stands on, if the checkout was a workspace. */
  workspace?: Footing;
  cause: Cause;
  actor: ActorId;
  /** The prompt's first line, or the message. */
  words?: Link | undefined;
  /** The paths that the scan left out. */
  skipped?: Link | undefined;
  /** What changed, for an entry that can be undone. */
  turn?: Link | undefined;
  /** The entry that an undo reversed, or the snapshot that a restore went back to. */
  subject?: ObjectId | undefined;
}

/** An entry's place in the timeline, with what filtering needs. */
export interface EntryRow {
  entry: Link;
  revision: ObjectId;
  checkout: string;
  actor: ActorId;
  cause: Cause;
  time: number;
  hasTurn: boolean;
  /** Someone asked for this very snapshot, so it is never thinned out. */
  isKept: boolean;
}

/** Its `checkout` is `SENDER:CHECKOUT`. */
export interface ImportedRow extends EntryRow {
  isUndone: boolean;
}

export interface EntryEvent {
  type: "entry";
  entry: ObjectId;
  checkout: string;
  actor: ActorId;
  cause: Cause;
}

export const entryRecords = new RecordKind<Entry>("entry", 1);
export const skippedRecords = new RecordKind<{ paths: string[] }>("skipped", 1);

/** By sequence number. */
export const timeline = new KeySpace<EntryRow>("timeline");
/** Other stores' timelines, by sender and the sender's sequence number. No local turn is looked for here. */
export const importedEntries = new KeySpace<ImportedRow>("imported-timeline");
/** The sequence number of each checkout's newest entry. */
export const newestEntries = new KeySpace<number>("newest-entry");
/** By session, checkout, time and sequence number: the entries that have a turn, thinned out or not. */
export const turnsBySession = new KeySpace<true>("turn-of");
/** For each undone entry, the undo's entry. */
export const undoneEntries = new KeySpace<ObjectId>("undone");

const PAGE_ROWS = 256;

export async function appendEntry(tx: Transaction, link: Link, entry: Entry): Promise<void> {
  const { checkout, actor, cause, time } = entry;
  const sequence = await nextInSequence(tx, "timeline");
  const facts = { checkout, actor, cause };
  const flags = {
    hasTurn: entry.turn !== undefined,
    isKept: cause === "manual" || (cause === "checkpoint" && entry.words !== undefined),
  };
  timeline.put(tx, [sequence], { entry: link, revision: entry.revision.id, time, ...facts, ...flags });
  newestEntries.put(tx, [checkout], sequence);
  if (flags.hasTurn) turnsBySession.put(tx, [sessionOf(actor), checkout, time, sequence], true);
  tx.emit<EntryEvent>({ type: "entry", entry: link.id, ...facts });
}

export async function newestEntry(
  state: StateReader,
  checkout: string,
): Promise<[number, EntryRow] | undefined> {
  const sequence = await newestEntries.get(state, [checkout]);
  const row = sequence === undefined ? undefined : await timeline.get(state, [sequence]);
  return row && [sequence!, row];
}

/** Newest first, with their sequence numbers. With `sender`, the timeline that was imported from it. */
export async function* walkTimeline(
  state: StateReader,
  before?: number,
  sender?: string,
): AsyncGenerator<[number, EntryRow]> {
  const [space, under] = sender === undefined ? [timeline, []] : [importedEntries, [sender]];
  for (let limit = 16; ; limit = PAGE_ROWS) {
    const options = { reverse: true, limit, before: before === undefined ? undefined : [...under, before] };
    const rows: Row<EntryRow>[] = await space.list(state, under, options);
    for (const { parts, value } of rows) {
      before = Number(parts.at(-1));
      yield [before, value];
    }
    if (rows.length < limit) return;
  }
}

export async function findEntry(
  state: StateReader,
  matches: (row: EntryRow) => boolean | Promise<boolean>,
): Promise<EntryRow | undefined> {
  for await (const [, row] of walkTimeline(state)) if (await matches(row)) return row;
  return undefined;
}

/** Like `findEntry`, and failing that, among the imported entries. */
export async function findAnyEntry(
  state: StateReader,
  matches: (row: EntryRow) => boolean,
): Promise<EntryRow | ImportedRow | undefined> {
  const own = await findEntry(state, matches);
  return own ?? (await importedEntries.list(state)).findLast(({ value }) => matches(value))?.value;
}

export function isImported(row: EntryRow): row is ImportedRow {
  return "isUndone" in row;
}
