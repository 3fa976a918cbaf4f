import { SkeinError } from "../base/errors.ts";
import { gitFailure } from "../base/git.ts";
import type { GitId } from "../source/git-checkout.ts";
import { type GitRepository, isTrue } from "./repository.ts";

export interface GitAuthor {
  name: string;
  email: string;
}

export interface NewCommit {
  gitTree: GitId;
  parents: readonly GitId[];
  message: string;
  /** Git's own user by default, who is the committer in any case. */
  author?: GitAuthor | undefined;
}

/** Writes a commit as the user, signed if their settings say so. */
export function writeGitCommit(git: GitRepository, { gitTree, parents, message, author }: NewCommit): GitId {
  const env = author && { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email };
  const flags = parents.flatMap((parent) => ["-p", parent]);
  if (isTrue(git.settings().get("commit.gpgsign"))) flags.push("-S");
  const args = ["commit-tree", ...flags, gitTree];
  const { status, stdout, stderr } = git.with({ env }).attempt(args, `${message.trimEnd()}\n`);
  if (status === 0) return stdout.toString().trim();
  if (git.ask(["var", "GIT_COMMITTER_IDENT"])) throw gitFailure(args, stderr);
  throw new SkeinError("git", "Git does not know who is committing", {
    hint: "set user.name and user.email with `git config`",
  });
}
