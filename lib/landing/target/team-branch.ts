// A hub's target is the whole team's, and each machine has a Git branch and a ref of its own for it.
import { isKind, SkeinError } from "../../base/errors.ts";
import { branchTip } from "../../git/branch.ts";
import { GitRepository } from "../../git/repository.ts";
import type { OperationContext } from "../../operation/operation.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { shortId } from "../../source/revisions.ts";
import { listRefs, readRef, stageRefUpdates, TARGETS } from "../../store/refs.ts";
import { KeySpace } from "../../store/state/key-space.ts";
import { type Target, targets } from "./targets.ts";
import { checkGitId } from "./tie-operations.ts";

/** By branch: the commit at which this machine's last agreed with the hub. */
const agreedTips = new KeySpace<GitId>("agreed-tip");

/** Notes where the hub has a target, so that `targets/NAME` names it here too. */
export async function mirrorTarget(
  context: OperationContext,
  { name, revision, git }: Target,
): Promise<void> {
  const { store, actor } = context;
  if (!revision || !(await store.objects.has(revision))) return;
  const isAgreed = git && gitOf(context) && branchTip(context, git.branch) === git.commit;
  await store.state.transact(async (tx) => {
    if ((await readRef(tx, TARGETS + name)) !== revision)
      await stageRefUpdates(tx, [{ name: TARGETS + name, next: revision }], actor);
    if (isAgreed && (await agreedTips.get(tx, [git.branch])) !== git.commit)
      agreedTips.put(tx, [git.branch], git.commit);
  });
}

/** Gives the refs back to the store's own targets. */
export function dropMirroredTargets({
  store,
  actor,
}: Pick<OperationContext, "store" | "actor">): Promise<void> {
  return store.state.transact(async (tx) => {
    for (const { name, id } of await listRefs(tx, TARGETS)) {
      const own = (await targets.get(tx, [name.slice(TARGETS.length)]))?.revision;
      if (own !== id) await stageRefUpdates(tx, [{ name, next: own ?? null }], actor);
    }
    for (const { parts } of await agreedTips.list(tx)) agreedTips.delete(tx, parts);
  });
}

/** Why this machine's branch cannot stand for the team's, if it cannot: it is absent, behind or not yet pushed. */
export async function whyOutOfStep(
  context: OperationContext,
  target: Target,
): Promise<SkeinError | undefined> {
  const { branch, commit: known } = target.git!;
  checkGitId(known);
  const git = gitOf(context);
  const tip = git && branchTip(context, branch);
  if (!git || !tip)
    return new SkeinError(
      "not_found",
      `${target.name} is tied to the Git branch ${branch}, which is not here`,
      {
        hint: "run this in a Git checkout that has it",
      },
    );
  if (tip === known) return undefined;
  const holds = (commit: GitId, ancestor: GitId): boolean =>
    git.attempt(["merge-base", "--is-ancestor", ancestor, commit]).status === 0;
  const published = git.lookUp(`${branch}@{upstream}`) ?? git.lookUp(`refs/remotes/origin/${branch}`);
  const isAhead = holds(tip, known);
  // A branch that once had the commit has been reset or rebased. One that never had it is only behind.
  const agreed = await context.store.state.read((state) => agreedTips.get(state, [branch]));
  if (!isAhead && (agreed !== known || (published && published !== tip && holds(published, tip))))
    return new SkeinError(
      "stale",
      `the Git branch ${branch} here lacks ${shortId(known)}, where the hub has it`,
      {
        hint: "`git pull` brings it, once it has been pushed; `skein target sync --force` gives it up",
      },
    );
  if (published && !holds(published, tip))
    return new SkeinError("stale", `the Git branch ${branch} has commits that only this machine has`, {
      hint: "push them, or move them to a branch of their own",
    });
  return undefined;
}

function gitOf(context: OperationContext): GitRepository | undefined {
  try {
    return GitRepository.of(context);
  } catch (error) {
    if (isKind(error, "not_found")) return undefined;
    throw error;
  }
}
