// A topic branch lands as one commit, so Git's history does not say that its commits have landed. Merged from
// the old fork, later work there would lose whatever it undoes of theirs.
import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import { GitRepository } from "../../git/repository.ts";
import { perform } from "../../operation/context.ts";
import type { OperationContext } from "../../operation/operation.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { showTarget } from "../target/show.ts";
import { changesByCommit, type Working } from "./here.ts";
import { showChange } from "./show.ts";

interface Topic {
  target: string;
  /** Of the target's branch. */
  tip: GitId;
  head: GitId;
  fork: GitId;
}

interface Squash {
  target: string;
  source: ObjectId | undefined;
  branch: string;
  commit: GitId;
}

async function squashOf(context: OperationContext, change: string): Promise<Squash | undefined> {
  const { landedAs, target, source } = await perform(context, showChange, { change });
  if (landedAs === undefined) return undefined;
  const { gitBranch, moves } = await showTarget.run(context, { target, limit: 1, before: landedAs + 1 });
  const commit = moves[0]?.gitCommit;
  return commit ? { target, source, branch: gitBranch!, commit } : undefined;
}

/** The topic's newest commit whose very files have landed, unless the topic has merged that landing since. */
export async function landedCommit(
  context: OperationContext,
  git: GitRepository,
  { target, tip, head, fork }: Topic,
): Promise<GitId | undefined> {
  if (head === fork) return undefined;
  const commits = git.lines(["rev-list", "--topo-order", "--ancestry-path", `${fork}..${head}`, "--"]);
  const hub = context.store.settings.get("hub.identity");
  const rows = await context.store.state.read((state) =>
    Promise.all(commits.map((commit) => changesByCommit.get(state, [commit, hub]))),
  );
  for (const [at, row] of rows.entries()) {
    const squash = row && (await squashOf(context, row.change));
    if (squash?.target !== target || squash.source !== row!.revision) continue;
    if (git.isAncestor(squash.commit, tip) && !git.isAncestor(squash.commit, fork)) return commits[at];
  }
  return undefined;
}

/** Where uncommitted edits have landed, no commit says what the next change is written against. */
export async function checkHasLanding(context: OperationContext, { change, taken }: Working): Promise<void> {
  const squash = context.checkout.git && !taken?.commit && (await squashOf(context, change));
  if (!squash) return;
  const { branch } = squash;
  const git = GitRepository.of(context);
  if (git.isAncestor(squash.commit, "HEAD") || !git.isAncestor(squash.commit, `refs/heads/${branch}`)) return;
  throw new SkeinError("conflict", `change ${change} has landed from this branch, which lacks that commit`, {
    hint: `commit or discard its edits and \`git merge ${branch}\`, or start elsewhere with --workspace DIR`,
  });
}
