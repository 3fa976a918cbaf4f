import {
  closeSync,
  cpSync,
  fchmodSync,
  lchownSync,
  mkdirSync,
  openSync,
  readdirSync,
  rename,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
} from "node:fs";
import { promisify } from "node:util";
import { decodeName } from "../../objects-format/name.ts";
import { Mode } from "../../objects-format/tree.ts";
import { asBuffer } from "../base/bytes.ts";
import { isSystemError, SkeinError, toSkeinError } from "../base/errors.ts";
import { lstatIfPresent, osPath, removeIfPresent, writeAll } from "../base/files.ts";
import { ancestorsOf, parentOf } from "../base/paths.ts";
import { displayPath } from "../base/text.ts";
import { type ObjectReader, readBody } from "../store/objects/object-store.ts";
import type { LocalStore } from "../store/store.ts";
import { checkChanges } from "./check-changes.ts";
import { type FileChange, inverseOf } from "./tree-diff.ts";
import type { FileVersion } from "./working-file.ts";

// Replacing a file waits for the disk, so several are under way at once.
const LANES = 16;

/** Submodules are the user's own repositories: Skein records their commits and never moves them. */
export function involvesSubmodule({ before, after }: FileChange): boolean {
  return before?.mode === Mode.gitlink || after?.mode === Mode.gitlink;
}

/**
 * Makes all of the changes under `root`, or none. Each `before` must be in the store and still on disk, and
 * no change may involve a submodule. If even the rollback fails, the error lists what stayed changed.
 */
export async function writeChanges(
  store: LocalStore,
  root: string,
  changes: readonly FileChange[],
): Promise<void> {
  const done: FileChange[] = [];
  try {
    await stageAndSwap(store, root, changes, done);
  } catch (error) {
    if (done.length === 0) throw error;
    const undone: FileChange[] = [];
    await stageAndSwap(store, root, done.map(inverseOf), undone).catch(() => {});
    const restored = new Set(undone.map(({ path }) => path));
    const changed = done.map(({ path }) => path).filter((path) => !restored.has(path));
    const outcome =
      changed.length === 0
        ? "everything was put back"
        : `these stay changed: ${changed.map(displayPath).join(", ")}`;
    const { kind, message } = toSkeinError(error);
    throw new SkeinError(kind, `${message}; ${outcome}`, { details: { changed }, cause: error });
  }
}

/** New content is written in the store first, so a full disk or a kill never leaves half a file. */
function stageAndSwap(
  store: LocalStore,
  root: string,
  changes: readonly FileChange[],
  done: FileChange[],
): Promise<void> {
  return store.scratch.use(async (newPath) => {
    const staged = new Map<FileChange, string>();
    try {
      for (const change of changes) {
        if (!change.after) continue;
        staged.set(change, newPath());
        await stage(
          store.objects,
          change.after,
          staged.get(change)!,
          lstatIfPresent(`${root}/${change.path}`),
        );
      }
      await checkChanges(root, changes);
      for (const change of changes.filter(({ after }) => !after)) {
        removeIfPresent(`${root}/${change.path}`);
        done.push(change);
      }
      await inLanes([...staged], async ([change, temporary]) => {
        await install(root, change, temporary);
        staged.delete(change);
        done.push(change);
      });
    } finally {
      for (const temporary of staged.values()) removeIfPresent(temporary);
      removeEmptiedDirectories(root, done);
    }
  });
}

/** Starts no more after a failure, and ends only when none is running. */
async function inLanes<Item>(items: readonly Item[], action: (item: Item) => Promise<void>): Promise<void> {
  const failures: unknown[] = [];
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < items.length && failures.length === 0)
      await action(items[next++]!).catch((error) => failures.push(error));
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  if (failures.length > 0) throw failures[0];
}

async function stage(
  objects: ObjectReader,
  { mode, id }: FileVersion,
  path: string,
  replaced: Stats | undefined,
): Promise<void> {
  if (mode === Mode.symlink) return symlinkSync(asBuffer(await readBody(objects, id, "blob")), path);
  const fd = openSync(path, "wx", mode === Mode.executable ? 0o777 : 0o666);
  try {
    for await (const chunk of objects.stream(id)) writeAll(fd, chunk);
    if (!replaced?.isFile()) return;
    // A private file stays private; whoever may read it may run it.
    const permissions = replaced.mode & 0o666;
    fchmodSync(fd, mode === Mode.executable ? permissions | ((permissions & 0o444) >> 2) : permissions);
    if (process.getuid?.() === 0) lchownSync(path, replaced.uid, replaced.gid);
  } finally {
    closeSync(fd);
  }
}

/** A new name is taken at once, so that the next file sees it. */
async function install(root: string, { path, before }: FileChange, temporary: string): Promise<void> {
  const target = osPath(`${root}/${path}`);
  if (!before) {
    makeParents(root, path);
    const existing = lstatIfPresent(`${root}/${path}`);
    // The check found nothing in such a directory but files that have now been removed.
    if (existing?.isDirectory()) removeEmptyTree(`${root}/${path}`);
    else if (existing) throw collision(path);
  }
  try {
    if (before) await promisify(rename)(temporary, target);
    else renameSync(temporary, target);
  } catch (error) {
    if (!isSystemError(error, "EXDEV")) throw error;
    moveAcrossDevices(temporary, `${root}/${parentOf(path)}/.skein-incoming`, target);
  }
}

/** Looks at each step, since a link just written may answer to a directory's name in another case. */
function makeParents(root: string, path: string): void {
  for (const directory of ancestorsOf(path).reverse()) {
    const stat = lstatIfPresent(`${root}/${directory}`);
    if (!stat) mkdirSync(osPath(`${root}/${directory}`));
    else if (!stat.isDirectory()) throw collision(directory);
  }
}

export function collision(path: string): SkeinError {
  return new SkeinError("conflict", `${displayPath(path)} collides with another name on this file system`);
}

function removeEmptyTree(directory: string): void {
  for (const name of readdirSync(osPath(directory), "buffer"))
    removeEmptyTree(`${directory}/${decodeName(name)}`);
  rmdirSync(osPath(directory));
}

function moveAcrossDevices(from: string, beside: string, target: string | Buffer): void {
  try {
    cpSync(from, beside, { verbatimSymlinks: true });
    renameSync(beside, target);
  } finally {
    rmSync(beside, { force: true });
    rmSync(from);
  }
}

export function removeEmptiedDirectories(root: string, done: readonly FileChange[]): void {
  const directories = new Set(done.filter(({ after }) => !after).flatMap(({ path }) => ancestorsOf(path)));
  for (const directory of [...directories].sort((left, right) => right.length - left.length)) {
    try {
      // A link may have taken the place of a directory above it.
      if (ancestorsOf(directory).every((above) => lstatIfPresent(`${root}/${above}`)?.isDirectory()))
        rmdirSync(osPath(`${root}/${directory}`));
    } catch (error) {
      if (!isSystemError(error)) throw error;
    }
  }
}
