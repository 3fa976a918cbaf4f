import type { GitId } from "../source/git-checkout.ts";
import { linesFor, type ScratchGit } from "./scratch-git.ts";

export interface Merge {
  outcome: "clean" | "conflict" | "error";
  tree?: GitId;
  conflicts: string[];
  error?: string;
}

type Pair = readonly [GitId, GitId];

// Below this many, a further process costs more than it saves.
const MERGES_PER_PROCESS = 24;
const RESULT = /([01])\0(\w+)\0((?:[^\0]+\0)*)\0/gy;

/** Git's own verdict on each pair, from one `git merge-tree` for each core. */
export async function mergeAll(git: ScratchGit, pairs: readonly Pair[]): Promise<Merge[]> {
  const cores = process.getBuiltinModule("node:os").availableParallelism();
  const count = Math.min(cores, Math.ceil(pairs.length / MERGES_PER_PROCESS));
  const shares = Array.from({ length: count }, (_, share) => pairs.filter((_, at) => at % count === share));
  const results = await Promise.all(shares.map((share) => mergeInTurn(git, share)));
  return pairs.map((_, at) => results[at % count]![Math.floor(at / count)]!);
}

async function mergeInTurn(git: ScratchGit, pairs: readonly Pair[]): Promise<Merge[]> {
  const merges: Merge[] = [];
  while (merges.length < pairs.length) {
    const input = linesFor(pairs.slice(merges.length));
    const { stdout, failure } = await git.attempt(["merge-tree", "--stdin", "--name-only", "--no-messages"], {
      input,
    });
    for (const [, isClean, tree, paths] of stdout.matchAll(RESULT))
      merges.push({
        outcome: isClean === "1" ? "clean" : "conflict",
        tree,
        conflicts: paths!.split("\0").slice(0, -1),
      });
    // Git stops at a pair that it cannot merge; the rest still get their turn.
    if (merges.length < pairs.length)
      merges.push({
        outcome: "error",
        conflicts: [],
        error: failure?.message ?? "git merge-tree gave no result",
      });
  }
  return merges;
}
