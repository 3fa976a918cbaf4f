// For a target that is tied to a local Git branch.
import type { ObjectId } from "../../objects-format/object.ts";
import { SkeinError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";
import type { OperationContext } from "../operation/operation.ts";
import type { GitId } from "../source/git-checkout.ts";
import { treeOf, writeRevision } from "../source/revisions.ts";
import { refNameProblem } from "../store/ref-names.ts";
import { type GitAuthor, writeGitCommit } from "./commits.ts";
import { treeFromGit, treeToGit } from "./convert.ts";
import { branchMoved, moveBranch } from "./fast-forward.ts";
import { GitRepository } from "./repository.ts";

type Context = Pick<OperationContext, "store" | "checkout" | "env">;

export interface Advance {
  /** Without `refs/heads/`. */
  branch: string;
  /** The commit that the branch is at, and the new commit's parent. */
  expected: GitId;
  /** The revision that holds `expected`'s files. Without it, they are all read from Git. */
  expectedRevision?: ObjectId | undefined;
  revision: ObjectId;
  message: string;
  author?: GitAuthor | undefined;
  /** Fails as the real run would, and moves nothing. */
  isDryRun?: boolean | undefined;
}

export function checkBranchName(branch: string): void {
  const problem = /^(-|HEAD$)/.test(branch) ? "is reserved" : refNameProblem(branch);
  if (problem) throw new SkeinError("bad_input", `${quoted(branch)} cannot be a Git branch: it ${problem}`);
}

/** Undefined if there is no such branch. */
export function branchTip(context: Context, branch: string): GitId | undefined {
  checkBranchName(branch);
  return GitRepository.of(context).lookUp(`refs/heads/${branch}`);
}

/**
 * A revision that holds a commit's files as a checkout would have them; the caller keeps it alive. Given the
 * commit whose files `parent` holds, only what differs from that one is read.
 */
export async function revisionOfCommit(
  context: Context,
  commit: GitId,
  parent?: ObjectId,
  parentCommit?: GitId,
): Promise<ObjectId> {
  const { store } = context;
  const git = GitRepository.of(context);
  // After a rewrite of the branch, Git may have dropped the earlier commit.
  const gitTree = parentCommit && git.lookUp(`${parentCommit}^{tree}`);
  const known = parent && gitTree ? { tree: await treeOf(store.objects, parent), gitTree } : undefined;
  const { tree } = await treeFromGit(store, git, commit, known);
  return store.objects.write((writer) => writeRevision(writer, tree, parent ? [parent] : []));
}

/**
 * Commits a revision's files on top of `expected`, fast-forwards the branch and returns the commit. A repeat
 * returns the same commit. Fails with `stale` if the branch has moved otherwise, and with `conflict` if local work
 * is in the way.
 */
export async function advanceBranch(context: Context, advance: Advance): Promise<GitId> {
  const { store } = context;
  const { branch, expected, expectedRevision, revision, message, author, isDryRun } = advance;
  checkBranchName(branch);
  const git = GitRepository.of(context);
  const known = expectedRevision
    ? { tree: await treeOf(store.objects, expectedRevision), gitTree: expected }
    : await treeFromGit(store, git, expected);
  const { gitTree } = await treeToGit(store, git, await treeOf(store.objects, revision), known);

  const tip = git.lookUp(`refs/heads/${branch}`);
  if (tip !== expected) {
    const format = ["--first-parent", "--no-commit-header", "--format=%H %T %P"];
    const oldest =
      tip &&
      git
        .run(["rev-list", ...format, `${expected}..${tip}`, "--"])
        .split("\n")
        .at(-1);
    if (oldest?.endsWith(` ${gitTree} ${expected}`)) return oldest.slice(0, expected.length);
    throw branchMoved(branch, expected, tip);
  }
  const committer = isDryRun ? git.with({ settings: ["commit.gpgSign=false"] }) : git;
  const to = writeGitCommit(committer, { gitTree, parents: [expected], message, author });
  await moveBranch(store, git, { branch, from: expected, to, reason: "skein: land", isDryRun });
  return to;
}
