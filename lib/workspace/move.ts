// Every change that Skein makes to a workspace's base together with its files: decided in State, made on disk,
// and then settled in State. Whoever finds one unsettled can complete it or roll it back.
import { mkdirSync, rmdirSync, rmSync } from "node:fs";
import { Link } from "../../objects-format/cbor.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import { Mode } from "../../objects-format/tree.ts";
import { isSystemError, SkeinError } from "../base/errors.ts";
import { lstatIfPresent, osPath } from "../base/files.ts";
import { ancestorsOf, isSafePath } from "../base/paths.ts";
import { displayPath, listSome } from "../base/text.ts";
import { baseTreeOf } from "../source/base-files.ts";
import { checkChanges } from "../source/check-changes.ts";
import { withCheckoutLock } from "../source/checkout.ts";
import { treeOf } from "../source/revisions.ts";
import { Scope } from "../source/scope.ts";
import { type FileChange, inverseOf, walkChanges } from "../source/tree-diff.ts";
import { editTree } from "../source/trees.ts";
import { type FileVersion, HASH_ONLY, sameVersion } from "../source/working-file.ts";
import { type PendingMove, type Workspace, workspaces } from "../source/workspace-state.ts";
import { involvesSubmodule, removeEmptiedDirectories, writeChanges } from "../source/write-changes.ts";
import type { ObjectReader } from "../store/objects/object-store.ts";
import { stageRefUpdates } from "../store/refs.ts";
import type { Transaction } from "../store/state/transaction.ts";
import { recordBaseMove } from "../timeline/attribution.ts";
import { capture, enter } from "../timeline/capture.ts";
import { versionOnDisk } from "../timeline/rewrite.ts";
import { stagingDirectory } from "./fill.ts";
import {
  advanceBranch,
  checkGeneration,
  linkTo,
  putWorkspace,
  requireWorkspace,
  storeEmptyTree,
  type WorkspaceContext,
} from "./workspace.ts";

export type Outcome = "complete" | "roll-back";

/**
 * Runs `action` under the workspace's lock, at the expected generation if one is given. An interrupted move is
 * settled first.
 */
export function withWorkspace<Result>(
  context: WorkspaceContext,
  generation: number | undefined,
  action: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  return withCheckoutLock(context.store, context.checkout, async () => {
    let workspace = await requireWorkspace(context);
    if (workspace.pending) ({ workspace } = await settleMove(context, workspace, usualOutcome(workspace)));
    checkGeneration(workspace, generation);
    return action(workspace);
  });
}

/** Whoever still uses a workspace wants back the files of a removal that was cut off. */
export function usualOutcome({ pending }: Workspace): Outcome {
  return pending!.kind === "remove" ? "roll-back" : "complete";
}

export interface Move {
  /** The next base, which may be the present one. */
  base: ObjectId | undefined;
  /** The tree that the files are taken to be, the present base's by default. Edits beyond it stay, or refuse the move. */
  from?: ObjectId | undefined;
  /** The tree that the files become, the next base's by default. */
  to?: ObjectId | undefined;
  /** Joins the transaction that decides the move, before any file changes. */
  alongside?(tx: Transaction): Promise<void>;
}

/** Moves a workspace's base and the files in its scope. Call inside `withWorkspace`. */
export async function moveWorkspace(
  context: WorkspaceContext,
  workspace: Workspace,
  { base, from, to, alongside }: Move,
): Promise<{ workspace: Workspace; changes: FileChange[] }> {
  const { objects } = context.store;
  const next = { base: linkTo(base), scope: workspace.scope };
  const pending: PendingMove = {
    kind: "move",
    from: new Link(from ? await treeOf(objects, from) : await baseTreeOf(objects, workspace)),
    to: new Link(to ? await treeOf(objects, to) : await baseTreeOf(objects, next)),
    next,
  };
  return runMove(context, workspace, pending, alongside);
}

export async function runMove(
  context: WorkspaceContext,
  workspace: Workspace,
  pending: PendingMove,
  alongside?: Move["alongside"],
): Promise<{ workspace: Workspace; changes: FileChange[] }> {
  const { store, checkout, actor } = context;
  const changes = await changesOf(store.objects, pending);
  checkPaths(changes);
  await storeEmptyTree(store);
  const { due, edited } = await sortOut(checkout.root, changes);
  if (edited.length > 0) {
    throw new SkeinError(
      "conflict",
      `this would overwrite ${listSome(edited.map(displayPath))}; nothing was written`,
      {
        // A checkpoint takes nothing from outside the scope, or from a directory that is no workspace yet.
        hint: `${pending.kind === "move" ? "checkpoint the edits or " : ""}move the files aside, and run the command again`,
        details: { paths: edited },
      },
    );
  }
  await checkChanges(checkout.root, due);
  // Rolling back must not touch the files that were as wanted already.
  const isDue = new Set(due.map(({ path }) => path));
  const made = changes.filter((change) => !isDue.has(change.path) && !involvesSubmodule(change));
  const edits = made.map(({ path, after }) => ({ path, version: after }));
  const from = await store.objects.write((writer) => editTree(store.objects, writer, pending.from.id, edits));
  const decided = { ...workspace, pending: { ...pending, from: new Link(from) } };
  await enter(store, await capture(store, checkout), { cause: "before-move", actor }, async (tx) => {
    workspaces.put(tx, [workspace.id], decided);
    await alongside?.(tx);
  });
  try {
    await writeChanges(store, checkout.root, due);
  } catch (error) {
    // What was written has been taken back, unless the error lists files that stay changed.
    const stayed = error instanceof SkeinError ? error.details?.changed : undefined;
    if (!(stayed as string[] | undefined)?.length) await conclude(context, decided, "roll-back");
    throw error;
  }
  moveSubmodules(checkout.root, changes);
  await keepOutOfTurns(context, pending, due);
  const moved = await conclude(context, decided, "complete");
  // The entry names the base, so a new base is news even where no file changed.
  const always = moved.base?.id !== workspace.base?.id;
  await enter(store, await capture(store, checkout), { cause: "move", actor, always });
  return { workspace: moved, changes };
}

/** Ends an interrupted move. A file that has been edited since is left as it is, and named in `kept`. */
export async function settleMove(
  context: WorkspaceContext,
  workspace: Workspace,
  outcome: Outcome,
): Promise<{ workspace: Workspace; kept: string[] }> {
  const { store, checkout } = context;
  rmSync(osPath(stagingDirectory(workspace)), { recursive: true, force: true });
  const forward = await changesOf(store.objects, workspace.pending!);
  if (outcome === "complete") checkPaths(forward);
  const changes =
    outcome === "complete" ? forward : forward.filter(({ path }) => isSafePath(path)).map(inverseOf);
  const { due, edited } = await sortOut(checkout.root, changes);
  await writeChanges(store, checkout.root, due);
  // The kill may have come between a file and its directory.
  removeEmptiedDirectories(checkout.root, changes);
  moveSubmodules(checkout.root, changes);
  await keepOutOfTurns(context, workspace.pending!, due);
  return { workspace: await conclude(context, workspace, outcome), kept: edited };
}

/** A move is nobody's edit. An expansion needs no note, since a snapshot holds the whole base either way. */
async function keepOutOfTurns(
  { store, checkout }: WorkspaceContext,
  { kind }: PendingMove,
  changes: FileChange[],
): Promise<void> {
  if (kind !== "expand") await recordBaseMove(store, checkout.id, changes);
}

export async function conclude(
  { store, actor }: WorkspaceContext,
  { pending, ...before }: Workspace,
  outcome: Outcome,
): Promise<Workspace> {
  const isComplete = outcome === "complete";
  const footing = isComplete && { base: pending!.next.base, scope: pending!.next.scope };
  const workspace = { ...before, ...footing, generation: before.generation + 1 };
  const update = await advanceBranch(store, workspace.branch, workspace.base?.id);
  await store.state.transact(async (tx) => {
    putWorkspace(tx, workspace, isComplete ? pending!.kind : "roll-back", actor);
    if (update && isComplete) await stageRefUpdates(tx, [update], actor);
  });
  return workspace;
}

export async function changesOf(
  objects: ObjectReader,
  { from, to, next }: PendingMove,
): Promise<FileChange[]> {
  const changes: FileChange[] = [];
  await walkChanges(objects, from.id, to.id, { filter: Scope.of(next.scope) }, (change) => {
    changes.push(change);
  });
  return changes;
}

function checkPaths(changes: readonly FileChange[]): void {
  const unsafe = changes.find(({ path }) => !isSafePath(path));
  if (unsafe) throw new SkeinError("bad_input", `${displayPath(unsafe.path)} is not a safe path to write`);
}

function asFile(version: FileVersion | undefined): FileVersion | undefined {
  return version?.mode === Mode.gitlink ? undefined : version;
}

/** The changes that are still to make, and the paths that are as neither side has them. */
async function sortOut(
  root: string,
  changes: readonly FileChange[],
): Promise<{ due: FileChange[]; edited: string[] }> {
  const [due, edited]: [FileChange[], string[]] = [[], []];
  for (const change of changes) {
    const [path, before, after] = [change.path, asFile(change.before), asFile(change.after)];
    const found = await versionOnDisk(HASH_ONLY, root, path);
    if (sameVersion(found, after)) continue;
    if (sameVersion(found, before)) due.push({ path, before, after });
    else edited.push(path);
  }
  return { due, edited };
}

/** A submodule is an empty directory, until the user puts something there. */
function moveSubmodules(root: string, changes: readonly FileChange[]): void {
  // Those that go come first, since they take their emptied parents along.
  const moved = changes.filter(involvesSubmodule);
  for (const change of [...moved.filter(({ after }) => !after), ...moved.filter(({ after }) => after)]) {
    const { path, after } = change;
    if (ancestorsOf(path).some((above) => lstatIfPresent(`${root}/${above}`)?.isDirectory() === false))
      continue;
    try {
      if (after?.mode === Mode.gitlink) mkdirSync(osPath(`${root}/${path}`), { recursive: true });
      else if (!after) {
        rmdirSync(osPath(`${root}/${path}`));
        removeEmptiedDirectories(root, [change]);
      }
    } catch (error) {
      if (!isSystemError(error, "ENOENT", "ENOTEMPTY", "ENOTDIR", "EEXIST")) throw error;
    }
  }
}
