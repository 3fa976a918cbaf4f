import { closeSync, existsSync, fsyncSync, openSync, realpathSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { syncDirectory } from "./durable.ts";
import { SkeinError } from "./errors.ts";
import { lstatIfPresent, readAt, removeIfPresent, unlessMissing, withFile, writeAll } from "./files.ts";
import { displayPath } from "./text.ts";

export interface OutputKind {
  /** With its article, such as "a backup". */
  what: string;
  mode: number;
  /** Tells a file of this kind by its first bytes. */
  recognises(start: Buffer): boolean;
}

/** Writes a file that a user named. It replaces only an empty file or one of its kind, once whole and synced. */
export async function writeOutputFile<Result>(
  named: string,
  kind: OutputKind,
  fill: (write: (bytes: Uint8Array) => void) => Promise<Result>,
): Promise<Result> {
  const path = unlessMissing(() => realpathSync(named)) ?? named;
  checkOutputPlace(path, kind);
  const temporary = `${path}.${Math.random().toString(36).slice(2)}.tmp`;
  const fd = openSync(temporary, "wx", kind.mode);
  try {
    const result = await fill((bytes) => writeAll(fd, bytes));
    fsyncSync(fd);
    renameSync(temporary, path);
    syncDirectory(dirname(path));
    return result;
  } finally {
    closeSync(fd);
    removeIfPresent(temporary);
  }
}

export function checkOutputPlace(named: string, { what, recognises }: OutputKind): void {
  const path = unlessMissing(() => realpathSync(named)) ?? named;
  if (!existsSync(dirname(path)))
    throw new SkeinError("missing_path", `there is no directory ${displayPath(dirname(path))}`);
  const stat = lstatIfPresent(path);
  const start = stat?.isFile()
    ? withFile(path, "r", (fd) => readAt(fd, 0, Math.min(stat.size, 64)))
    : undefined;
  if (!stat || (start && (start.length === 0 || recognises(start)))) return;
  throw new SkeinError("bad_input", `${displayPath(path)} is there already, and is not ${what}`, {
    hint: "name a new file, or - for standard output",
  });
}
