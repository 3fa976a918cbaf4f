import { mkdirSync, rmSync } from "node:fs";
import type { ObjectId } from "../../../objects-format/object.ts";
import { Mode } from "../../../objects-format/tree.ts";
import { OWN_INDEX } from "../../base/git.ts";
import type { GitCheckout, GitId } from "../../source/git-checkout.ts";
import type { FileChange } from "../../source/tree-diff.ts";
import { entryAt } from "../../source/trees.ts";
import { type FileVersion, sameVersion, storeFileIfPresent } from "../../source/working-file.ts";
import type { ObjectWriter } from "../../store/objects/object-store.ts";
import type { LocalStore } from "../../store/store.ts";
import type { Place } from "../items.ts";

const RAW_CHANGE = /:(\d+) \d+ (\w+) \w+ (\w)\0([^\0]+)\0/g;
const TRUNKS = [
  "heads/main",
  "heads/master",
  "remotes/origin/HEAD",
  "remotes/origin/main",
  "remotes/origin/master",
].map((name) => `refs/${name}`);

/** How a snapshot of a Git worktree differs from a commit. Both sides are working bytes, as after Git's filters. */
export async function changesSinceCommit(
  store: LocalStore,
  writer: ObjectWriter,
  git: GitCheckout,
  base: GitId | undefined,
  tree: ObjectId,
  isSkipped: (path: string) => boolean,
): Promise<FileChange[]> {
  const listed = git.fields([
    "ls-files",
    "-z",
    "--others",
    "--exclude-standard",
    ...(base ? [] : ["--cached"]),
  ]);
  const paths = new Set(listed.filter((path) => !path.endsWith("/")));
  const deleted = new Set<string>();
  const committed = new Map<string, string>();
  const raw = base ? git.run(["diff-index", "-z", "--no-renames", "--ignore-submodules", base, "--"]) : "";
  for (const [, mode, blob, status, path] of raw.matchAll(RAW_CHANGE)) {
    if (isSkipped(path!)) continue;
    paths.add(path!);
    if (status === "D") deleted.add(path!);
    if (Number(mode) !== 0) committed.set(path!, `${mode} ${blob}\t${path}\0`);
  }
  const earlier = await checkedOut(store, writer, git, committed);
  const changes: FileChange[] = [];
  for (const path of [...paths].sort()) {
    const entry = await entryAt(store.objects, tree, path);
    const after = entry && entry.mode !== Mode.tree ? { mode: entry.mode, id: entry.id } : undefined;
    // A sparse checkout lacks files that nobody has deleted.
    if (!sameVersion(earlier.get(path), after) && (after || deleted.has(path)))
      changes.push({ path, before: earlier.get(path), after });
  }
  return changes;
}

/**
 * The commit from which the work's changes count. What a pull, merge or rebase has brought from the trunk is not
 * the work's doing, nor is what the checkout left behind in moving to another line of history.
 */
export function baseOf(
  git: GitCheckout,
  origin: GitId | undefined,
  { head, branch }: Place,
): GitId | undefined {
  if (!head || origin === head) return head;
  const trunks = git
    .run(["for-each-ref", "--format=%(refname)", ...TRUNKS])
    .split("\n")
    .filter((ref) => TRUNKS.includes(ref) && ref !== `refs/heads/${branch}`);
  const others = [origin ?? [], trunks].flat();
  if (others.length === 0) return undefined;
  return git.ask(["merge-base", head, ...others]) ?? (origin && head);
}

/** Has Git write out index entries, through an index of their own, and stores the files. */
async function checkedOut(
  store: LocalStore,
  writer: ObjectWriter,
  git: GitCheckout,
  entries: ReadonlyMap<string, string>,
): Promise<Map<string, FileVersion | undefined>> {
  const versions = new Map<string, FileVersion | undefined>();
  if (entries.size === 0) return versions;
  return store.scratch.use(async (newPath) => {
    const directory = newPath();
    mkdirSync(directory);
    const settings = [...OWN_INDEX, "core.sparseCheckout=false"];
    const staged = git.with({ env: { GIT_INDEX_FILE: `${directory}/index` }, settings });
    try {
      staged.run(["update-index", "-z", "--index-info"], [...entries.values()].join(""));
      staged.run(["checkout-index", "--all", `--prefix=${directory}/files/`]);
      for (const path of entries.keys())
        versions.set(path, await storeFileIfPresent(writer, `${directory}/files/${path}`));
      return versions;
    } finally {
      rmSync(directory, { recursive: true, force: true });
    }
  });
}
