import { Link } from "../../objects-format/cbor.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import { Mode } from "../../objects-format/tree.ts";
import { sessionOf } from "../operation/actor.ts";
import { treeOf } from "../source/revisions.ts";
import { diffTrees, type FileChange } from "../source/tree-diff.ts";
import { entryAt } from "../source/trees.ts";
import { sameVersion } from "../source/working-file.ts";
import { involvesSubmodule } from "../source/write-changes.ts";
import type { Store } from "../store/store.ts";
import { separateBaseMoves } from "./base-moves.ts";
import { type Capture, skippedTest } from "./capture.ts";
import { groupByPath, readTurn, type TurnChange, writeTurn } from "./changes.ts";
import { type EntryEvent, entryRecords } from "./entries.ts";
import type { CallEvent, OpenTurn } from "./open-turns.ts";

const PAGE_EVENTS = 50_000;

/** A change by a call, a restore, an undo or a move of the base. */
export interface KnownChange extends TurnChange {
  /** Where the journal has it. */
  cursor: number;
  /** For a shell command's change, which is reported late: the cursor before which it cannot have been made. */
  since?: number | undefined;
  isCall: boolean;
}

interface BaseMoveEvent {
  type: "base-move";
  checkout: string;
  /** A turn record. Nothing keeps it alive: without it, the reflog tells most of the same. */
  changes: ObjectId;
  /** Absent where Skein made the move itself, and so knows just when. */
  since: number | undefined;
}

/** Notes that Git, or the move of a workspace, made these changes, so that no open turn takes them in. */
export async function recordBaseMove(
  { objects, state }: Store,
  checkout: string,
  changes: FileChange[],
  since?: number,
): Promise<void> {
  if (changes.length === 0) return;
  const { id } = await objects.write((writer) => writeTurn(writer, { changes, unstored: [] }));
  await state.transact(async (tx) =>
    tx.emit<BaseMoveEvent>({ type: "base-move", checkout, changes: id, since }),
  );
}

/**
 * A turn's own calls, with the changes that belong to no call in their places. Each file's known changes
 * form a chain from the turn's first snapshot to its last; a break in the chain is such a change, unless Git made it.
 */
export async function withUnattributed(
  store: Store,
  turn: OpenTurn,
  own: TurnChange[],
  end: Capture,
): Promise<TurnChange[]> {
  const { objects } = store;
  const { start } = turn;
  const known = start && (await knownChanges(store, turn.checkout, start.cursor));
  if (!start || !known) return own;
  const calls = known.filter(({ isCall, by }) => isCall && sessionOf(by!) === turn.session);
  const [ownSteps, knownSteps] = [
    new Set<FileChange>(calls.slice(0, own.length)),
    new Set<FileChange>(known),
  ];

  const startTree = await treeOf(objects, start.revision.id);
  const overall = new Map(
    (await diffTrees(objects, startTree, end.tree)).map((change) => [change.path, change]),
  );
  const wasSkipped = await skippedTest(objects, start.skipped, end.skippedRecord);
  const byPath = groupByPath(known);
  const changes: TurnChange[] = [];
  for (const path of new Set([...byPath.keys(), ...overall.keys()])) {
    const steps = byPath.get(path) ?? [];
    // The snapshots say nothing about a skipped file: its absence from one is not a deletion.
    if (wasSkipped(path)) changes.push(...steps);
    else {
      const unchanged = overall.has(path) ? undefined : await entryAt(objects, startTree, path);
      changes.push(
        ...chain(overall.get(path) ?? { path, before: unchanged, after: unchanged }, steps, start.cursor),
      );
    }
  }
  const ofFiles = changes.filter((change) => !involvesSubmodule(change) && !involvesDirectory(change));
  const breaks = ofFiles.filter((change) => !knownSteps.has(change));
  const rest = groupByPath((await separateBaseMoves(objects, end.git, start.base, end.base, breaks)).rest);
  return ofFiles.flatMap((change) => {
    if (knownSteps.has(change)) return ownSteps.has(change) ? change : [];
    const remains = rest.get(change.path);
    return remains?.[0] && sameVersion(remains[0].after, change.after) ? remains.shift()! : [];
  });
}

/** The steps in the order that they were made, with a change for each break between them. */
export function* chain(
  { path, before, after }: FileChange,
  steps: readonly (FileChange & Partial<KnownChange>)[],
  startCursor = 0,
): Generator<FileChange> {
  let version = before;
  const waiting = [...steps];
  while (waiting.length > 0) {
    const next = waiting[0]!;
    const overtaking = sameVersion(version, next.before)
      ? 0
      : waiting.findIndex(
          (step) =>
            step.since !== undefined && step.since < next.cursor! && sameVersion(version, step.before),
        );
    const isFirst = waiting.length === steps.length;
    const step = waiting.splice(Math.max(0, overtaking), 1)[0]!;
    // A change can reach the disk before the first snapshot, wholly or in part, and be reported after it.
    const isInFirstSnapshot =
      isFirst && (sameVersion(version, step.after) || (step.since ?? startCursor) < startCursor);
    if (!sameVersion(version, step.before) && !isInFirstSnapshot)
      yield { path, before: version, after: step.before };
    yield step;
    version = step.after;
  }
  if (!sameVersion(version, after)) yield { path, before: version, after };
}

function involvesDirectory({ before, after }: FileChange): boolean {
  return before?.mode === Mode.tree || after?.mode === Mode.tree;
}

/** Undefined if the journal no longer reaches back to `from`. */
export async function knownChanges(
  { state, objects }: Store,
  checkout: string,
  from: number,
): Promise<KnownChange[] | undefined> {
  const known: KnownChange[] = [];
  const addAll = async (cursor: number, turn: Link | undefined, since?: number): Promise<void> => {
    for (const change of (await readTurn(objects, turn)).changes)
      known.push({ ...change, cursor, since, isCall: false });
  };
  for (let last = from; ; ) {
    const { events, gap } = await state.events<CallEvent | EntryEvent | BaseMoveEvent>(last, PAGE_EVENTS);
    if (gap) return undefined;
    for (const event of events) {
      const { cursor } = event;
      if (event.checkout !== checkout) continue;
      if (event.type === "call" && !event.isUnstored) {
        const { path, before, after, actor, since, time } = event;
        known.push({ path, before, after, by: actor, time, cursor, since, isCall: true });
      } else if (event.type === "entry" && (event.cause === "restore" || event.cause === "undo"))
        await addAll(cursor, (await entryRecords.read(objects, event.entry)).turn);
      else if (event.type === "base-move" && (await objects.has(event.changes)))
        await addAll(cursor, new Link(event.changes), event.since);
    }
    if (events.length < PAGE_EVENTS) return known;
    last = events.at(-1)!.cursor;
  }
}
