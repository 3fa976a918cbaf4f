// What a Git checkout's files mean as a change: against which commit, and with which of their differences.
import { existsSync } from "node:fs";
import type { ObjectId } from "../../../objects-format/object.ts";
import { Mode } from "../../../objects-format/tree.ts";
import { SkeinError } from "../../base/errors.ts";
import { displayPath } from "../../base/text.ts";
import { revisionOfCommit } from "../../git/branch.ts";
import { GitRepository } from "../../git/repository.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { withCheckoutLock } from "../../source/checkout.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { treeOf, writeRevision } from "../../source/revisions.ts";
import { diffTrees } from "../../source/tree-diff.ts";
import { editTree, type TreeEdit } from "../../source/trees.ts";
import { isRegularFile } from "../../source/working-file.ts";
import type { Store } from "../../store/store.ts";
import { capture, enter } from "../../timeline/capture.ts";
import { checkReadable } from "../../workspace/workspace.ts";
import { withBranches } from "../target/git-tie.ts";
import { mainBranch } from "../target/main-branch.ts";
import type { GitTie } from "../target/targets.ts";
import { showTie } from "../target/tie-operations.ts";
import type { Work } from "./checkout-work.ts";
import { landedCommit } from "./squashed.ts";

export function workOfGitCheckout(context: OperationContext, target: string): Promise<Work> {
  const { store, checkout, actor } = context;
  const git = GitRepository.of(context);
  checkFinished(git);
  // No landing moves this checkout's branch and files between reading the one and the other.
  return withBranches(context, async () => {
    const tie = (await showTie.run(context, { target })).target.git;
    const head = checkout.git!.head();
    const fork = await forkOf(context, git, head, target, tie);
    const base =
      fork === tie?.commit ? tie.revision : await revisionOfCommit(context, fork, tie?.revision, tie?.commit);
    const committed = await treeOf(
      store.objects,
      head === fork ? base : await revisionOfCommit(context, head!, base, fork),
    );
    return withCheckoutLock(store, checkout, async () => {
      const captured = await capture(store, checkout);
      await checkReadable(store.objects, committed, captured.skipped);
      await enter(store, captured, { cause: "manual", actor });
      const edits = await unseenByGit(store, git, committed, captured.tree);
      const { tree, revision } = await store.objects.write(async (writer) => {
        const tree = await editTree(store.objects, writer, captured.tree, edits);
        return { tree, revision: await writeRevision(writer, tree) };
      });
      const commit = tree === committed && head !== fork ? head : undefined;
      return { revision, base, skipped: captured.skipped, taken: { tree: captured.tree, revision, commit } };
    });
  });
}

/** Where this checkout left the target's branch or, without one, the main branch; or its last commit to land. */
async function forkOf(
  context: OperationContext,
  git: GitRepository,
  head: GitId | undefined,
  target: string,
  tie: GitTie | undefined,
): Promise<GitId> {
  if (tie && head === tie.commit) return head;
  // What a teammate has landed may not have been fetched yet.
  const trunk = (tie && git.lookUp(`${tie.commit}^{commit}`)) ?? publishedMain(git, tie?.branch);
  const fork = head && trunk && git.attempt(["merge-base", head, trunk]).stdout.toString().trim();
  if (fork) return (tie && (await landedCommit(context, git, { target, tip: trunk, head, fork }))) || fork;
  throw new SkeinError(
    "bad_input",
    `this checkout has no history in common with ${tie?.branch ?? "the main branch"}`,
    { hint: "work in a workspace: `skein change start --workspace DIR REQUEST`" },
  );
}

function publishedMain(git: GitRepository, branch = mainBranch(git)): GitId | undefined {
  return git.lookUp(`refs/remotes/origin/${branch}`) ?? git.lookUp(`refs/heads/${branch}`);
}

/**
 * Takes back the differences that `git commit -a` would leave out: a file outside a sparse checkout or marked
 * skip-worktree, line ends that Git converts, and executable bits under `core.fileMode = false`.
 */
async function unseenByGit(
  { objects }: Store,
  git: GitRepository,
  committed: ObjectId,
  working: ObjectId,
): Promise<TreeEdit[]> {
  if (committed === working) return [];
  const flags = ["--porcelain=2", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty"];
  const seen = new Map<string, { states: string; mode: number }>();
  for (const row of git.with({ env: { GIT_OPTIONAL_LOCKS: "0" } }).fields(["status", ...flags])) {
    const [kind, states, , , , mode, , , ...words] = row.split(" ");
    if (kind === "1") seen.set(words.join(" "), { states: states!, mode: Number.parseInt(mode!, 8) });
  }
  return (await diffTrees(objects, committed, working)).flatMap(({ path, before, after }): TreeEdit[] => {
    const { states, mode } = seen.get(path) ?? {};
    if (!states) return before ? [{ path, version: before }] : [];
    if (!after && !states.includes("D"))
      throw new SkeinError("conflict", `${displayPath(path)} has a change that only Git's index holds`, {
        hint: "commit it, or check the file out",
      });
    const isFileToGit = mode === Mode.file || mode === Mode.executable;
    return isRegularFile(after) && isFileToGit && mode !== after.mode
      ? [{ path, version: { ...after, mode } }]
      : [];
  });
}

/** Half-merged files are not what anyone means to land, and `git stash pop` leaves them with no other sign. */
function checkFinished(git: GitRepository): void {
  if (existsSync(`${git.gitDirectory}/MERGE_HEAD`) || git.run(["ls-files", "--unmerged"]))
    throw new SkeinError("conflict", "Git is in the middle of a merge here, or has unresolved conflicts", {
      hint: "finish or abort it first; see `git status`",
    });
}
