// The stat cache of a workspace that has just been filled, so that its first scan need not read the files.
import type { ObjectId } from "../../objects-format/object.ts";
import { Mode, type TreeEntry } from "../../objects-format/tree.ts";
import { Stamps } from "../source/stamps.ts";
import type { CachedDirectory } from "../source/stat-cache.ts";
import { type FileQueue, statOf } from "./file-queue.ts";

/** No ignore rules have this fingerprint, so the scan lists each directory and takes only the stamps from here. */
const NO_RULES = -1;

/** A directory as it was written. */
export interface Filled {
  tree: ObjectId;
  /** False if the scope leaves some of the tree out. */
  isWhole: boolean;
  entries: TreeEntry[];
  /** For each entry that is a file, its place in the queue. */
  queued: number[];
  subdirectories: Map<string, Filled>;
}

/** `shownAt` is when another program could first have touched the files. */
export function stampsOf(filled: Filled, queue: FileQueue, shownAt: number): CachedDirectory {
  const { tree, isWhole, queued } = filled;
  // A scan reuses the tree of a directory whose names and versions are unchanged, which holds only for a whole one.
  const entries = isWhole ? filled.entries : [];
  const stamps = Stamps.empty(entries.length + 1);
  entries.forEach((entry, row) => {
    stamps.setVersion(row, entry);
    if (entry.mode === Mode.file || entry.mode === Mode.executable)
      stamps.setStat(row, statOf(queue, queued[row]!), shownAt);
  });
  const names = entries.map(({ name }) => name).join("/");
  return {
    listing: { names, skipped: [], ignoreFiles: [], rulesAbove: NO_RULES, rules: NO_RULES },
    stamps,
    tree: entries.length > 0 ? tree : undefined,
    subdirectories: new Map(
      Array.from(filled.subdirectories, ([name, below]) => [name, stampsOf(below, queue, shownAt)]),
    ),
    skipped: [],
  };
}
