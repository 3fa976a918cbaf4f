import { existsSync } from "node:fs";
import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import { revisionOfCommit } from "../../git/branch.ts";
import { GitRepository } from "../../git/repository.ts";
import { perform } from "../../operation/context.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { withCheckoutLock } from "../../source/checkout.ts";
import type { GitCheckout, GitId } from "../../source/git-checkout.ts";
import { treeOf } from "../../source/revisions.ts";
import type { Skipped } from "../../source/skipped.ts";
import { capture, enter } from "../../timeline/capture.ts";
import { checkpoint } from "../../workspace/checkpoint.ts";
import { checkReadable } from "../../workspace/workspace.ts";
import { withBranches } from "../target/git-tie.ts";
import { mainBranch } from "../target/main-branch.ts";
import { showTie } from "../target/tie-operations.ts";

export interface Work {
  revision: ObjectId;
  /** What it was written against, where its history does not say. */
  base: ObjectId | undefined;
  skipped: Skipped[];
}

/** Stores the files of a workspace or Git checkout as work for a target. */
export async function workOfCheckout(context: OperationContext, name: string): Promise<Work> {
  const { store, checkout, actor } = context;
  const { git } = checkout;
  if (!git) {
    const { revision, skipped } = await perform(context, checkpoint);
    return { revision, base: undefined, skipped };
  }
  checkWhole(git);
  // No landing moves this checkout's branch and files between reading the one and the other.
  return withBranches(context, async () => {
    const base = await forkOf(context, git, name);
    return withCheckoutLock(store, checkout, async () => {
      const captured = await capture(store, checkout);
      await checkReadable(store.objects, await treeOf(store.objects, base), captured.skipped);
      await enter(store, captured, { cause: "manual", actor });
      return { revision: captured.revision, base, skipped: captured.skipped };
    });
  });
}

/** The files of the commit at which this checkout left the target's branch or, without one, the main branch. */
async function forkOf(context: OperationContext, git: GitCheckout, name: string): Promise<ObjectId> {
  const tie = (await showTie.run(context, { target: name })).target.git;
  const head = git.head();
  if (tie && head === tie.commit) return tie.revision;
  const repository = GitRepository.of(context);
  // What a teammate has landed may not have been fetched yet.
  const trunk =
    (tie && repository.lookUp(`${tie.commit}^{commit}`)) ?? publishedMain(repository, tie?.branch);
  const fork = head && trunk && git.attempt(["merge-base", head, trunk]).stdout.toString().trim();
  if (!fork)
    throw new SkeinError(
      "bad_input",
      `this checkout has no history in common with ${tie?.branch ?? "the main branch"}`,
      {
        hint: "work in a workspace: `skein change start --workspace DIR REQUEST`",
      },
    );
  return fork === tie?.commit ? tie.revision : revisionOfCommit(context, fork, tie?.revision, tie?.commit);
}

function publishedMain(git: GitRepository, branch = mainBranch(git)): GitId | undefined {
  return git.lookUp(`refs/remotes/origin/${branch}`) ?? git.lookUp(`refs/heads/${branch}`);
}

/** Files that are absent or half-merged are not what anyone means to land. */
function checkWhole(git: GitCheckout): void {
  const isSparse = git.attempt(["config", "--bool", "core.sparseCheckout"]).stdout.includes("true");
  if (isSparse)
    throw new SkeinError("unsupported", "this checkout is sparse, so what it lacks would count as deleted", {
      hint: "`skein change start --workspace DIR --path PATH REQUEST` makes a workspace with part of the files",
    });
  const unfinished = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD"].find((name) =>
    existsSync(`${git.gitDirectory}/${name}`),
  );
  if (unfinished === "MERGE_HEAD" || (unfinished && git.run(["ls-files", "--unmerged"]).length > 0))
    throw new SkeinError("conflict", "Git is in the middle of a merge, rebase or cherry-pick here", {
      hint: "finish or abort it first; see `git status`",
    });
}
