import { closeSync, fstatSync, openSync, type Stats } from "node:fs";
import type { ObjectId } from "../../objects-format/object.ts";
import { isSystemError } from "../base/errors.ts";
import { osPath, writeAll } from "../base/files.ts";
import type { FileStat } from "../source/stamps.ts";
import { collision } from "../source/write-changes.ts";
import { type ObjectReader, STREAMING_BYTES } from "../store/objects/object-store.ts";

// Neighbours lie together in a pack and in a directory, so a thread takes a run of them.
const RUN_FILES = 64;
const STAT_NUMBERS = 4;

/** New files, which any number of threads write together. Their directories exist. */
export interface FileQueue {
  root: string;
  paths: string[];
  ids: ObjectId[];
  permissions: number[];
  /** One shared number: how many files have been taken. */
  taken: Int32Array;
  /** Shared too: `STAT_NUMBERS` for each file that has been written. */
  stats: Float64Array;
}

export type NewFiles = Omit<FileQueue, "taken" | "stats">;

export function newFileQueue(files: NewFiles): FileQueue {
  const statBytes = files.paths.length * STAT_NUMBERS * Float64Array.BYTES_PER_ELEMENT;
  return {
    ...files,
    taken: new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)),
    stats: new Float64Array(new SharedArrayBuffer(statBytes)),
  };
}

export function statOf({ stats }: FileQueue, file: number): FileStat {
  const at = file * STAT_NUMBERS;
  return { ctimeMs: stats[at]!, mtimeMs: stats[at + 1]!, size: stats[at + 2]!, ino: stats[at + 3]! };
}

/** Writes files until none is left to take. A failure stops the other threads too. */
export async function drain(objects: ObjectReader, queue: FileQueue): Promise<void> {
  const { root, paths, ids, permissions, taken, stats } = queue;
  for (
    let start = Atomics.add(taken, 0, RUN_FILES);
    start < paths.length;
    start = Atomics.add(taken, 0, RUN_FILES)
  ) {
    for (let at = start; at < Math.min(start + RUN_FILES, paths.length); at++) {
      try {
        const { ctimeMs, mtimeMs, size, ino } = await writeFile(
          objects,
          ids[at]!,
          `${root}/${paths[at]}`,
          permissions[at]!,
        );
        stats.set([ctimeMs, mtimeMs, size, ino], at * STAT_NUMBERS);
      } catch (error) {
        Atomics.store(taken, 0, paths.length);
        throw isSystemError(error, "EEXIST") ? collision(paths[at]!) : error;
      }
    }
  }
}

async function writeFile(
  objects: ObjectReader,
  id: ObjectId,
  path: string,
  permissions: number,
): Promise<Stats> {
  const { size } = await objects.header(id);
  const fd = openSync(osPath(path), "wx", permissions);
  try {
    if (size <= STREAMING_BYTES) writeAll(fd, (await objects.read(id)).body);
    else for await (const chunk of objects.stream(id)) writeAll(fd, chunk);
    return fstatSync(fd);
  } finally {
    closeSync(fd);
  }
}
