import { copyFileSync } from "node:fs";
import { encodeName } from "../../objects-format/name.ts";
import { Mode } from "../../objects-format/tree.ts";
import { isKind, SkeinError } from "../base/errors.ts";
import { lstatIfPresent, readIfPresent, removeIfPresent, unlessMissing } from "../base/files.ts";
import { startGit } from "../base/git.ts";
import { ancestorsOf } from "../base/paths.ts";
import { displayPath, plainLine } from "../base/text.ts";
import type { GitId } from "../source/git-checkout.ts";
import type { FileChange } from "../source/tree-diff.ts";
import type { LocalStore } from "../store/store.ts";
import { diffGitTrees, emptyGitTree, INDEX_INFO, indexInfo } from "./git-trees.ts";
import { GitRepository } from "./repository.ts";

export interface BranchMove {
  /** Without `refs/heads/`. */
  branch: string;
  /** Undefined for a branch that does not exist. */
  from: GitId | undefined;
  to: GitId;
  /** For the reflog. */
  reason: string;
  /** Checks everything, and moves nothing. */
  isDryRun?: boolean | undefined;
}

const UNFINISHED = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

/**
 * Moves a branch, and with it the index and files of the worktree that has it checked out. Local edits stay, and
 * one in the way is a `conflict`. The files move first, so a run that was killed can be repeated.
 */
export async function moveBranch(store: LocalStore, git: GitRepository, move: BranchMove): Promise<void> {
  const worktrees = worktreesOn(git, move.branch);
  const from = move.from ?? emptyGitTree(git.hash);
  const changes = worktrees.length > 0 ? diffGitTrees(git, from, move.to) : [];
  const plans = await store.scratch.use(async (newPath) =>
    worktrees.map((worktree) => {
      const index = newPath();
      const trial = worktree.with({
        env: { GIT_INDEX_FILE: index },
        settings: ["core.hooksPath=/dev/null", "core.splitIndex=false", "core.fsmonitor=false"],
      });
      try {
        const arrived = alreadyArrived(trial, changes);
        const steps: [args: string[], input?: string][] = [
          [INDEX_INFO, indexInfo(git.hash, arrived)],
          [["update-index", "-q", "--ignore-submodules", "--refresh"]],
        ];
        if (arrived.length < changes.length) {
          const start = arrived.length > 0 ? treeWith(trial, from, arrived) : from;
          steps.push([["read-tree", "-m", "-u", "--no-recurse-submodules", start, move.to]]);
        }
        removeIfPresent(index);
        unlessMissing(() => copyFileSync(`${worktree.gitDirectory}/index`, index));
        if (trial.run(["ls-files", "--unmerged"])) throw inTheWay(worktree, "it has unresolved conflicts");
        const isArrived = new Set(arrived);
        checkUntracked(
          trial,
          changes.filter((change) => !isArrived.has(change)),
        );
        for (const [args, input] of steps) {
          const { status, stderr } = trial.attempt(args[0] === "read-tree" ? [...args, "-n"] : args, input);
          if (status !== 0) throw inTheWay(worktree, describeRefusal(stderr));
        }
        return { worktree, steps };
      } finally {
        removeIfPresent(index);
      }
    }),
  );
  if (move.isDryRun) return;
  await whileBranchIsLocked(worktrees[0] ?? git, move, async () => {
    for (const { worktree, steps } of plans) {
      for (const [args, input = ""] of steps) {
        const { child, finished } = startGit(worktree, args, { outlivesCaller: true });
        child.stdout.resume();
        child.stdin.end(encodeName(input));
        await finished();
      }
    }
  });
}

/** Git holds the ref's lock while `action` runs, so nobody commits in between. It lets go if this process dies. */
async function whileBranchIsLocked(
  git: GitRepository,
  { branch, from, to, reason }: BranchMove,
  action: () => Promise<void>,
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const { child, finished } = startGit(git, ["update-ref", "-m", reason, "--stdin"], {
    outlivesCaller: true,
  });
  const isPrepared = new Promise<boolean>((settle) => {
    let said = "";
    child.stdout.on("close", () => settle(false));
    child.stdout.on("data", (chunk) => {
      said += chunk;
      if (said.includes("prepare: ok")) settle(true);
    });
  });
  child.stdin.write(`start\nupdate ${ref} ${to} ${from ?? "0".repeat(to.length)}\nprepare\n`);
  try {
    if (await isPrepared) {
      await action();
      child.stdin.write("commit\n");
    }
  } finally {
    child.stdin.end();
    await finished().catch((error) => {
      const actual = git.lookUp(ref);
      throw isKind(error, "git") && actual !== from ? branchMoved(branch, from, actual) : error;
    });
  }
}

export function branchMoved(branch: string, expected?: GitId, actual?: GitId): SkeinError {
  const found = actual ? `is at ${actual}` : "does not exist";
  const wanted = expected ? `at ${expected}` : "not to exist";
  return new SkeinError("stale", `the Git branch ${branch} ${found}, but was expected ${wanted}`, {
    details: { branch, expected: expected ?? null, actual: actual ?? null },
  });
}

function worktreesOn(git: GitRepository, branch: string): GitRepository[] {
  const ref = `refs/heads/${branch}`;
  const found: GitRepository[] = [];
  for (const record of git.run(["worktree", "list", "--porcelain", "-z"]).split("\0\0")) {
    const lines = record.split("\0");
    const listed = lines[0]!.slice("worktree ".length);
    const isOnBranch = lines.includes(`branch ${ref}`);
    if ((!isOnBranch && !lines.includes("detached")) || !lstatIfPresent(listed)) continue;
    // Git lists a main worktree whose repository lies elsewhere by that repository's path.
    const worktree =
      listed === git.root || listed === git.gitDirectory ? git : GitRepository.open(listed, git.env);
    const stateOf = (name: string): string | undefined =>
      readIfPresent(`${worktree.gitDirectory}/${name}`)?.toString().trim();
    if (["merge", "apply"].some((kind) => stateOf(`rebase-${kind}/head-name`) === ref))
      throw inTheWay(worktree, "a rebase is under way");
    if (!isOnBranch) continue;
    for (const [name, what] of Object.entries(UNFINISHED))
      if (stateOf(name)) throw inTheWay(worktree, `a ${what} is under way`);
    found.push(worktree);
  }
  return found;
}

/** The changes that the files hold already, as edits that were landed from this very checkout do. */
function alreadyArrived(trial: GitRepository, changes: readonly FileChange[]): FileChange[] {
  trial.run(INDEX_INFO, indexInfo(trial.hash, changes));
  const differing = new Set(trial.fields(["ls-files", "-z", "--modified"]));
  return changes.filter(({ path, after }) => {
    if (after) return after.mode === Mode.gitlink || !differing.has(path);
    return lstatIfPresent(`${trial.root}/${path}`)?.isDirectory() ?? true;
  });
}

function treeWith(trial: GitRepository, tree: GitId, changes: readonly FileChange[]): GitId {
  trial.run(["read-tree", tree]);
  trial.run(INDEX_INFO, indexInfo(trial.hash, changes));
  return trial.run(["write-tree"]);
}

/** Git would overwrite an ignored file without a word. */
function checkUntracked(trial: GitRepository, changes: readonly FileChange[]): void {
  const leaving = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  for (const { path, before, after } of changes) {
    if (!after || (before && before.mode !== Mode.gitlink)) continue;
    for (const place of [...ancestorsOf(path).reverse(), path]) {
      const stat = lstatIfPresent(`${trial.root}/${place}`);
      if (!stat || leaving.has(place)) break;
      if (stat.isDirectory() && place !== path) continue;
      const [obstacle] = stat.isDirectory()
        ? trial.fields(["ls-files", "-z", "--others", "--", path])
        : [place];
      if (obstacle) throw inTheWay(trial, `${displayPath(obstacle)} would be overwritten`);
    }
  }
}

function describeRefusal(said: string): string {
  const path = /Entry '(.*)' (not uptodate|would be overwritten)/.exec(said)?.[1];
  return path ? `${displayPath(path)} has local edits` : plainLine(said, 400);
}

function inTheWay({ root }: GitRepository, why: string): SkeinError {
  return new SkeinError("conflict", `cannot move the branch checked out in ${root}: ${why}`, {
    hint: "finish, stash or discard that work there, and run the command again",
  });
}
