import { Link } from "../../objects-format/cbor.ts";
import type { Mode } from "../../objects-format/tree.ts";
import type { ActorId } from "../operation/actor.ts";
import { type ChangeStatus, type FileChange, statusOf } from "../source/tree-diff.ts";
import { type FileVersion, sameVersion } from "../source/working-file.ts";
import type { ObjectReader, ObjectWriter } from "../store/objects/object-store.ts";
import { RecordKind } from "../store/objects/records.ts";

export interface TurnChange extends FileChange {
  /** Whose call made it. Absent for a change that belongs to no call. */
  by?: ActorId | undefined;
  /** When that call was recorded. */
  time?: number | undefined;
}

/** What one turn, restore or undo did to the files. */
export interface Turn {
  /** In order for each path. */
  changes: TurnChange[];
  /** Paths that its calls edited but that Skein does not store, such as `.env`. */
  unstored: string[];
}

/** A version that keeps its content alive. */
export interface LinkedVersion {
  mode: Mode;
  blob: Link;
}

export interface LinkedChange {
  path: string;
  before?: LinkedVersion | undefined;
  after?: LinkedVersion | undefined;
  by?: ActorId | undefined;
  time?: number | undefined;
}

export const turnRecords = new RecordKind<{ changes: LinkedChange[]; unstored: string[] }>("turn", 1);

export function linkVersion(version: FileVersion | undefined): LinkedVersion | undefined {
  return version && { mode: version.mode, blob: new Link(version.id) };
}

export function unlinkVersion(version: LinkedVersion | undefined): FileVersion | undefined {
  return version && { mode: version.mode, id: version.blob.id };
}

export function linkChange({ path, before, after, by, time }: TurnChange): LinkedChange {
  return { path, before: linkVersion(before), after: linkVersion(after), by, time };
}

export function unlinkChange({ path, before, after, by, time }: LinkedChange): TurnChange {
  return { path, before: unlinkVersion(before), after: unlinkVersion(after), by, time };
}

export function writeTurn(writer: ObjectWriter, { changes, unstored }: Turn): Promise<Link> {
  return turnRecords.write(writer, { changes: changes.map(linkChange), unstored });
}

export async function readTurn(objects: ObjectReader, link: Link | undefined): Promise<Turn> {
  if (!link) return { changes: [], unstored: [] };
  const { changes, unstored } = await turnRecords.read(objects, link.id);
  return { changes: changes.map(unlinkChange), unstored };
}

export function groupByPath<Change extends FileChange>(changes: readonly Change[]): Map<string, Change[]> {
  const groups = new Map<string, Change[]>();
  for (const change of changes) {
    if (!groups.has(change.path)) groups.set(change.path, []);
    groups.get(change.path)!.push(change);
  }
  return groups;
}

/** Joins one path's changes wherever one starts from the result of the one before. */
export function coalesce(changes: readonly FileChange[]): FileChange[] {
  const joined: FileChange[] = [];
  for (const { path, before, after } of changes) {
    const last = joined.at(-1);
    if (last && sameVersion(last.after, before)) last.after = after;
    else joined.push({ path, before, after });
  }
  return joined.filter(({ before, after }) => !sameVersion(before, after));
}

export function pathsOf(changes: readonly FileChange[]): string[] {
  return [...new Set(changes.map(({ path }) => path))];
}

export interface ChangeSummary {
  path: string;
  status: ChangeStatus;
}

export function summarize(change: FileChange): ChangeSummary {
  return { path: change.path, status: statusOf(change) };
}
