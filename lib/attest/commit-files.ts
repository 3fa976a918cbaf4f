import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { ObjectId } from "../../objects-format/object.ts";
import { replaceFile } from "../base/durable.ts";
import { SkeinError } from "../base/errors.ts";
import { readIfPresent } from "../base/files.ts";
import { displayPath, listSome } from "../base/text.ts";
import { type TreePair, treeFromGit } from "../git/convert.ts";
import { GitRepository } from "../git/repository.ts";
import type { OperationContext } from "../operation/operation.ts";

/**
 * Stores a commit's files from Git's objects, not from the working files, where an edit can hide from `git status`.
 * Only what differs from the last attested commit is read.
 */
export async function storeCommitFiles(
  { store, cwd, env }: OperationContext,
  commit: string,
): Promise<{ tree: ObjectId; gitTree: string }> {
  const git = GitRepository.open(cwd, env);
  // It vouches for objects as a stat cache does, so gc and fsck must drop it with those.
  const memo = `${store.directory}/cache/stat-attested`;
  const last = /^(?<tree>[0-9a-f]{64}) (?<gitTree>[0-9a-f]{40,64})\n$/.exec(`${readIfPresent(memo)}`)
    ?.groups as TreePair | undefined;
  const isKnown = last && (await store.objects.has(last.tree)) && git.lookUp(`${last.gitTree}^{tree}`);
  const { tree, gitTree, skipped } = await treeFromGit(store, git, commit, isKnown ? last : undefined);
  if (skipped.length > 0)
    throw new SkeinError(
      "unsupported",
      `the commit has names that no checkout may have: ${listSome(skipped.map(({ path }) => displayPath(path)))}`,
    );
  mkdirSync(dirname(memo), { recursive: true });
  replaceFile(memo, Buffer.from(`${tree} ${gitTree}\n`), {
    temporary: `${memo}.${process.pid}`,
    sync: false,
  });
  return { tree, gitTree };
}
