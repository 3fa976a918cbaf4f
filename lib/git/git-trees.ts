import { ID_BYTES, type ObjectId } from "../../objects-format/object.ts";
import { canonicalMode, type Mode } from "../../objects-format/tree.ts";
import { SkeinError } from "../base/errors.ts";
import type { GitId } from "../source/git-checkout.ts";
import type { FileChange } from "../source/tree-diff.ts";
import type { FileVersion } from "../source/working-file.ts";
import { type GitHash, type GitRepository, ID_DIGITS, nulEnded } from "./repository.ts";

const EMPTY_TREES: Record<GitHash, GitId> = {
  sha1: "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
  sha256: "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
};

export function emptyGitTree(hash: GitHash): GitId {
  return EMPTY_TREES[hash];
}

/** The files that differ between two Git trees or commits, with Git's ids. */
export function diffGitTrees(git: GitRepository, before: GitId, after: GitId): FileChange[] {
  const flags = ["-r", "-z", "--no-renames", "--ignore-submodules=none"];
  const fields = git.fields(["diff-tree", ...flags, before, after, "--"]);
  const versionOf = (mode: string, id: string): FileVersion | undefined =>
    /^0+$/.test(mode) ? undefined : { mode: canonicalMode(Number.parseInt(mode, 8)) as Mode, id };
  const changes: FileChange[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [oldMode, newMode, oldId, newId] = fields[at]!.slice(1).split(" ");
    changes.push({
      path: fields[at + 1]!,
      before: versionOf(oldMode!, oldId!),
      after: versionOf(newMode!, newId!),
    });
  }
  return changes;
}

export const INDEX_INFO = ["update-index", "-z", "--index-info"];

/** Input for `INDEX_INFO` that gives each path its `after`. */
export function indexInfo(hash: GitHash, changes: readonly FileChange[]): string {
  const none = `0 ${"0".repeat(ID_DIGITS[hash])}`;
  return nulEnded(
    changes.map(({ path, after }) => `${after ? `${after.mode.toString(8)} ${after.id}` : none}\t${path}`),
  );
}

export function storedGitlink(id: GitId): ObjectId {
  return id.padEnd(2 * ID_BYTES, "0");
}

export function gitlinkFor(hash: GitHash, id: ObjectId, shownPath: string): GitId {
  const length = ID_DIGITS[hash];
  if (/[^0]/.test(id.slice(length)))
    throw new SkeinError("unsupported", `a SHA-1 repository cannot hold the SHA-256 submodule ${shownPath}`);
  return id.slice(0, length);
}
