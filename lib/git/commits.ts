import { SkeinError } from "../base/errors.ts";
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
  if (git.attempt(["var", "GIT_COMMITTER_IDENT"]).status !== 0) {
    throw new SkeinError("git", "Git does not know who is committing", {
      hint: "set user.name and user.email with `git config`",
    });
  }
  const env = author && { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email };
  const flags = parents.flatMap((parent) => ["-p", parent]);
  if (isTrue(git.settings().get("commit.gpgsign"))) flags.push("-S");
  return git.with({ env }).run(["commit-tree", ...flags, gitTree], `${message.trimEnd()}\n`);
}
