// Git objects that a remote has too, kept in `cache/` only to spare fetching them again.
import { mkdirSync, readdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { listIfPresent, lstatIfPresent, unlessMissing } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { tryLock, withLock } from "../../base/lock.ts";
import type { LocalStore } from "../store.ts";

const PREFIX = "git-mirror-";

/** Gives `use` the mirror's directory, which may be empty, for itself. */
export function withMirror<Result>(
  { directory, lockTimeoutMs }: LocalStore,
  key: string,
  use: (mirror: string) => Promise<Result>,
): Promise<Result> {
  const name = PREFIX + sha256(Buffer.from(key)).toString("hex", 0, 8);
  return withLock(`${directory}/locks/${name}`, { timeoutMs: lockTimeoutMs }, () => {
    const mirror = `${directory}/cache/${name}`;
    const now = new Date(Date.now());
    mkdirSync(mirror, { recursive: true });
    utimesSync(mirror, now, now);
    return use(mirror);
  });
}

/** Under the mirror's lock, any of Git's own was left by a run that was killed. */
export function clearGitLocks(mirror: string): void {
  for (const file of readdirSync(mirror, { recursive: true, encoding: "utf8" }))
    if (file.endsWith(".lock")) rmSync(`${mirror}/${file}`);
}

/** Call under its lock. It is moved away first, so that a kill leaves no part of one. */
export function removeMirror({ scratch }: LocalStore, mirror: string): Promise<void> {
  return scratch.use(async (newPath) => {
    const doomed = newPath();
    unlessMissing(() => renameSync(mirror, doomed));
    rmSync(doomed, { recursive: true, force: true });
  });
}

/** Removes those that were last used at or before this time, and are not in use now. */
export async function dropMirrors(store: LocalStore, expireAt = Number.POSITIVE_INFINITY): Promise<void> {
  for (const name of listIfPresent(`${store.directory}/cache`).filter((each) => each.startsWith(PREFIX))) {
    const mirror = `${store.directory}/cache/${name}`;
    const lock = tryLock(`${store.directory}/locks/${name}`);
    try {
      if (lock && (lstatIfPresent(mirror)?.mtimeMs ?? 0) <= expireAt) await removeMirror(store, mirror);
    } finally {
      lock?.release();
    }
  }
}
