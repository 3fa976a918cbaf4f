import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import type { Worker } from "node:worker_threads";
import { decodeName } from "../../objects-format/name.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import { Mode } from "../../objects-format/tree.ts";
import { asBuffer } from "../base/bytes.ts";
import { isSystemError, SkeinError } from "../base/errors.ts";
import { lstatIfPresent, osPath } from "../base/files.ts";
import { packageFile } from "../base/installation.ts";
import { isReservedName, joinPath, nameOf } from "../base/paths.ts";
import { displayPath } from "../base/text.ts";
import type { Scope } from "../source/scope.ts";
import type { CachedDirectory } from "../source/stat-cache.ts";
import { readTree } from "../source/trees.ts";
import type { Workspace } from "../source/workspace-state.ts";
import { collision } from "../source/write-changes.ts";
import { readBody } from "../store/objects/object-store.ts";
import type { LocalStore } from "../store/store.ts";
import { drain, type NewFiles, newFileQueue } from "./file-queue.ts";
import { type Filled, stampsOf } from "./first-stamps.ts";

/** About as many as can be written while a thread starts. */
const FILES_FOR_A_THREAD = 800;
const MOST_THREADS = 8;

export function stagingDirectory({ id, root }: Pick<Workspace, "id" | "root">): string {
  return `${root}/.skein-new-${nameOf(id)}`;
}

/**
 * Writes a tree into a new workspace, out of sight first, so that a kill leaves no half file there. Every name
 * is created exclusively: none can pass through a link or take the place of another. Returns its stat cache.
 */
export async function fill(
  { objects, directory: store }: LocalStore,
  workspace: Pick<Workspace, "id" | "root">,
  tree: ObjectId,
  scope: Scope | undefined,
): Promise<CachedDirectory> {
  const staging = stagingDirectory(workspace);
  const files: NewFiles = { root: staging, paths: [], ids: [], permissions: [] };
  const helpers: Helper[] = [];
  const mostHelpers = Math.min(process.getBuiltinModule("node:os").availableParallelism(), MOST_THREADS) - 1;

  async function layOut(directory: string, id: ObjectId): Promise<Filled> {
    const entries = await readTree(objects, id);
    const isWhole = scope?.includes(directory) ?? true;
    const filled: Filled = { tree: id, isWhole, entries, queued: [], subdirectories: new Map() };
    for (const { name, mode, id: content } of entries) {
      filled.queued.push(files.paths.length);
      const path = joinPath(directory, name);
      if (scope && !scope.includes(path) && !(mode === Mode.tree && scope.mayHold(path))) continue;
      if (isReservedName(name) || name.includes("/"))
        throw new SkeinError("bad_input", `${displayPath(path)} is not a safe path to write`);
      if (mode === Mode.file || mode === Mode.executable) {
        files.ids.push(content);
        files.permissions.push(mode === Mode.executable ? 0o777 : 0o666);
        if (files.paths.push(path) % FILES_FOR_A_THREAD === 0 && helpers.length < mostHelpers)
          helpers.push(startHelper(store));
        continue;
      }
      const target = osPath(`${staging}/${path}`);
      try {
        if (mode === Mode.symlink) symlinkSync(asBuffer(await readBody(objects, content, "blob")), target);
        else mkdirSync(target);
      } catch (error) {
        throw isSystemError(error, "EEXIST") ? collision(path) : error;
      }
      if (mode === Mode.tree) filled.subdirectories.set(name, await layOut(path, content));
    }
    return filled;
  }

  mkdirSync(staging);
  try {
    const filled = await layOut("", tree);
    const queue = newFileQueue(files);
    for (const { thread } of helpers) thread.postMessage(queue);
    await drain(objects, queue);
    for (const { done } of helpers) {
      const failure = await done;
      if (failure) throw failure;
    }
    // The root names the whole tree, so that a scan drops the cache if gc has dropped that.
    const cache = { ...stampsOf(filled, queue, Date.now()), tree };
    for (const name of readdirSync(staging, "buffer").map(decodeName)) {
      if (lstatIfPresent(`${workspace.root}/${name}`)) throw collision(name);
      renameSync(osPath(`${staging}/${name}`), osPath(`${workspace.root}/${name}`));
    }
    return cache;
  } finally {
    await Promise.all(helpers.map(({ thread }) => thread.terminate()));
    rmSync(staging, { recursive: true });
  }
}

interface Helper {
  thread: Worker;
  /** Its failure, if any. */
  done: Promise<Error | undefined>;
}

function startHelper(store: string): Helper {
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  const thread = new Worker(packageFile("dist", "threads", "fill.cjs"), { workerData: store, execArgv: [] });
  const done = new Promise<Error | undefined>((settle) => {
    thread.once("message", (failure) => settle(failure && new SkeinError(failure.kind, failure.message)));
    thread.once("error", settle);
  });
  return { thread, done };
}
