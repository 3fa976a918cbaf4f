import type { GitId } from "../../source/git-checkout.ts";
import type { Ref } from "../../store/refs.ts";
import type { GitRepository } from "../repository.ts";

export const TAGS = "refs/tags/";

/** The tags of a commit and of its ancestors. */
export function tagsWithin(git: GitRepository, commit: GitId): Ref[] {
  const rows = git.lines(["for-each-ref", `--merged=${commit}`, "--format=%(objectname) %(refname)", TAGS]);
  return rows.map((row) => ({ name: row.slice(commit.length + 1), id: row.slice(0, commit.length) }));
}
