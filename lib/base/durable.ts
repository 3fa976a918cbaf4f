import { closeSync, fsync, fsyncSync, mkdirSync, openSync, renameSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { addon } from "./addon.ts";
import { lstatIfPresent, osPath, withFile, writeAll } from "./files.ts";

export function syncDirectory(directory: string): void {
  withFile(directory, "r", fsyncSync);
}

/** Files or directories, at the same time. */
export async function syncAll(paths: readonly string[]): Promise<void> {
  const [own, ...others] = paths;
  const inPool = Promise.all(
    others.map(async (path) => {
      const fd = openSync(path, "r");
      const error = await new Promise((resolve) => fsync(fd, resolve));
      closeSync(fd);
      if (error) throw error;
    }),
  );
  try {
    if (own !== undefined) withFile(own, "r", fsyncSync);
  } finally {
    await inPool;
  }
}

/** Like `mkdir -p`, and each new directory survives a power loss. */
export function makeDirectoryDurably(directory: string): void {
  if (lstatIfPresent(directory)) return;
  makeDirectoryDurably(dirname(directory));
  mkdirSync(osPath(directory), { recursive: true });
  syncDirectory(dirname(directory));
}

export interface ReplaceOptions {
  /** Where the bytes wait until they are whole; on the same file system, and used by nobody else. */
  temporary: string;
  mode?: number;
  /** False for what can be rebuilt: readers still never see half a file, but a power loss may leave one. */
  sync?: boolean;
}

export function replaceFile(path: string, bytes: Uint8Array, options: ReplaceOptions): void {
  const { temporary, mode = 0o666, sync = true } = options;
  const fd = openSync(temporary, "w", mode);
  try {
    writeAll(fd, bytes);
    if (sync) fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
  if (!sync && exchange(temporary, path)) unlinkSync(temporary);
  else renameSync(temporary, osPath(path));
  if (sync) syncDirectory(dirname(path));
}

/**
 * Renaming over a file has ext4 and Btrfs write the new one to the disk first, which takes milliseconds. This does
 * not. False if there is no file at `path`, or the file system cannot do it.
 */
function exchange(temporary: string, path: string): boolean {
  try {
    addon().swapSync(temporary, path);
    return true;
  } catch {
    return false;
  }
}
