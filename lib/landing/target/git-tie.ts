// Keeps a target and its Git branch in step. The store's transaction comes first and the branch follows, so
// whatever a kill leaves undone is done by the next command that comes here.
import type { ObjectId } from "../../../objects-format/object.ts";
import { isKind, SkeinError } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { plainLines } from "../../base/text.ts";
import { contractRecords } from "../../evidence/contract.ts";
import { advanceBranch, branchTip, revisionOfCommit } from "../../git/branch.ts";
import { type OperationContext, operation } from "../../operation/operation.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { treeOf } from "../../source/revisions.ts";
import type { LocalStore } from "../../store/store.ts";
import {
  changeOrder,
  changes,
  contextRecords,
  putChange,
  type ReviewContext,
  requireChange,
} from "../change/changes.ts";
import { checkFences } from "../planned.ts";
import {
  isBranchBehind,
  moves,
  requireTarget,
  stageMove,
  TARGET_FIELD,
  type Target,
  targets,
  viewOfTarget,
} from "./targets.ts";

export interface Synced {
  target: Target;
  /** Why the branch still lacks the last landing. */
  obstacle?: SkeinError;
  /** The change whose landing was overtaken by a commit on the branch, and which is open again. */
  reopened?: string | undefined;
}

/** Runs `action` while no other process moves a tied branch or follows one. */
export function withBranches<Result>(
  { store }: OperationContext,
  action: () => Promise<Result>,
): Promise<Result> {
  return withLock(`${store.directory}/locks/git-targets`, { timeoutMs: store.lockTimeoutMs }, action);
}

/** Undefined unless this store holds the target and ties it to a branch. */
export async function syncWithBranch(context: OperationContext, name: string): Promise<Synced | undefined> {
  const read = (): Promise<Target | undefined> =>
    context.store.state.read((state) => targets.get(state, [name]));
  if (!(await read())?.git) return undefined;
  return withBranches(context, async () => {
    let target = (await read())!;
    try {
      if (isBranchBehind(target)) target = await deliver(context, target);
    } catch (error) {
      if (!(error instanceof SkeinError)) throw error;
      if (!isKind(error, "stale")) return { target, obstacle: error };
    }
    return follow(context, target);
  });
}

/** Syncs the target of a change, and any other whose branch is owed a landing. Returns what became of the first. */
export async function syncForChange(
  context: OperationContext,
  id: string | undefined,
): Promise<Synced | undefined> {
  const { state, objects } = context.store;
  const { all, change } = await state.read(async (reader) => {
    const wanted = id ?? (await changeOrder.list(reader, ["open"], { limit: 1 }))[0]?.value;
    return { all: await targets.list(reader), change: wanted && (await changes.get(reader, [wanted])) };
  });
  const own = change && (await contextRecords.read(objects, change.context.id)).target;
  for (const { value } of all)
    if (value.name !== own && isBranchBehind(value)) await syncWithBranch(context, value.name);
  return own ? syncWithBranch(context, own) : undefined;
}

/** Fails if the branch could not take the revision now. */
export async function checkBranchCanTake(
  context: OperationContext,
  { git }: Target,
  revision: ObjectId,
): Promise<void> {
  const { branch, commit: expected, revision: expectedRevision } = git!;
  const advance = { branch, expected, expectedRevision, revision, message: "trial", isDryRun: true };
  await withBranches(context, () => advanceBranch(context, advance));
}

async function lastLanded({ state, objects }: LocalStore, { name, version }: Target): Promise<ReviewContext> {
  const move = await state.read((reader) => moves.get(reader, [name, version]));
  return contextRecords.read(objects, move!.landing!.context.id);
}

async function deliver(context: OperationContext, target: Target): Promise<Target> {
  const { store } = context;
  const { branch, commit: expected, revision: expectedRevision } = target.git!;
  const revision = target.revision!;
  const { change, contract } = await lastLanded(store, target);
  const [subject, ...body] = plainLines(
    (await contractRecords.read(store.objects, contract.id)).commitment.trim(),
  );
  const paragraphs = [
    subject,
    body.join("\n").trim(),
    `Skein-Change: ${change}\nSkein-Revision: ${revision}`,
  ];
  const message = paragraphs.filter(Boolean).join("\n\n");
  return noteDelivery(
    store,
    target,
    await advanceBranch(context, { branch, expected, expectedRevision, revision, message }),
  );
}

function noteDelivery(
  { state }: LocalStore,
  { name, version, revision, git }: Target,
  commit: GitId,
): Promise<Target> {
  return state.transact(async (tx) => {
    moves.put(tx, [name, version], { ...(await moves.get(tx, [name, version]))!, gitCommit: commit });
    const tied = { ...(await requireTarget(tx, name)), git: { ...git!, commit, revision: revision! } };
    targets.put(tx, [name], tied);
    return tied;
  });
}

/** The branch is the truth: what was committed there becomes the target's, as a move that passed no gate. */
async function follow(context: OperationContext, target: Target): Promise<Synced> {
  const { store, actor } = context;
  const { branch, commit: known, revision: knownRevision } = target.git!;
  const commit = branchTip(context, branch);
  if (commit === known) return { target };
  if (!commit) throw lostBranch(target.name, branch, known);
  // It grows from what the branch last had, so a landing that never got there is left out of the history.
  const revision = await revisionOfCommit(context, commit, knownRevision, known);
  const isBehind = isBranchBehind(target);
  if (isBehind && (await treeOf(store.objects, revision)) === (await treeOf(store.objects, target.revision!)))
    return { target: await noteDelivery(store, target, commit) };
  const reopened = isBehind ? (await lastLanded(store, target)).change : undefined;
  return store.state.transact(async (tx) => {
    const current = await requireTarget(tx, target.name);
    checkFences(target.name, { version: current.version }, target);
    if (reopened)
      putChange(
        tx,
        { ...(await requireChange(tx, reopened)), state: "open", landedAs: undefined },
        "reopen",
        actor,
      );
    const tied = { ...current, git: { branch, commit, revision } };
    return {
      target: await stageMove(tx, tied, revision, { kind: "follow", actor, gitCommit: commit }),
      reopened,
    };
  });
}

function lostBranch(target: string, branch: string, commit: GitId): SkeinError {
  return new SkeinError("not_found", `the Git branch ${branch}, to which ${target} is tied, is gone`, {
    hint: `\`git branch ${branch} ${commit}\` brings it back; \`skein target protect BRANCH\` makes a target of another`,
  });
}

export const syncTarget = operation({
  name: "target sync",
  summary: "Bring a target and its Git branch into step",
  role: "integrator",
  writesFiles: true,
  input: { target: { ...TARGET_FIELD, positional: true } },
  async run(context, input) {
    const { name } = await context.store.state.read((state) => requireTarget(state, input.target));
    const synced = await syncWithBranch(context, name);
    if (!synced) throw new SkeinError("bad_input", `the target ${name} is tied to no Git branch`);
    if (synced.obstacle) throw synced.obstacle;
    return { ...viewOfTarget(synced.target), reopened: synced.reopened };
  },
});
