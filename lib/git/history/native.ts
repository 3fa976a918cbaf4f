// Revisions that were made in Skein hold working bytes, and mostly have no author, time or message.
import { rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { decodeCommit, nativeCommit } from "../../../objects-format/commit.ts";
import { decodeIdentity } from "../../../objects-format/identity.ts";
import { decodeName } from "../../../objects-format/name.ts";
import { EMPTY_TREE_ID, type ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import { readIfPresent } from "../../base/files.ts";
import { nameOf } from "../../base/paths.ts";
import { displayPath, listSome } from "../../base/text.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { treeOf } from "../../source/revisions.ts";
import { diffTrees } from "../../source/tree-diff.ts";
import { readBody } from "../../store/objects/object-store.ts";
import { KeySpace } from "../../store/state/key-space.ts";
import type { LocalStore } from "../../store/store.ts";
import { type GitAuthor, writeGitCommit } from "../commits.ts";
import { treeToGit } from "../convert.ts";
import type { GitRepository } from "../repository.ts";
import { listImports } from "./imports.ts";

const NATIVE = nativeCommit(EMPTY_TREE_ID).committer;

/** By revision and Git commit, so that the next export goes on from the same commits. */
const exported = new KeySpace<true>("git/exported");

export interface Lineage {
  /** Each native revision's parents, with parents before their children. What follows one is native too. */
  natives: Map<ObjectId, ObjectId[]>;
  /** The newest of the other commits. */
  plain: ObjectId[];
}

export async function lineageOf(
  store: LocalStore,
  storeGit: GitRepository,
  home: GitRepository | undefined,
  tip: ObjectId,
): Promise<Lineage> {
  const imported = storeGit.present((await listImports(store)).map(({ revision }) => revision));
  const format = ["--topo-order", "--reverse", "--no-commit-header", "--format=%H %P:%ce"];
  const rows = storeGit.lines(
    ["rev-list", ...format, "--stdin"],
    [tip, ...Array.from(imported, (id) => `^${id}`)],
  );
  const natives = new Map<ObjectId, ObjectId[]>();
  const unvouched: ObjectId[] = [];
  for (const row of rows) {
    const [id, ...parents] = row.slice(0, row.indexOf(":")).trim().split(" ");
    if (row.endsWith(`:${decodeIdentity(NATIVE).email}`) || parents.some((parent) => natives.has(parent)))
      natives.set(id!, parents);
    else unvouched.push(id!);
  }
  await checkUnfiltered(store, storeGit, home, unvouched);
  const named = new Set([tip, ...[...natives.values()].flat()]);
  return { natives, plain: [...named].filter((id) => !natives.has(id)) };
}

/** A commit with a real author that came by bundle or from plumbing may hold either kind of bytes. */
async function checkUnfiltered(
  store: LocalStore,
  storeGit: GitRepository,
  home: GitRepository | undefined,
  commits: ObjectId[],
): Promise<void> {
  if (commits.length === 0) return;
  const check = (rules: string, where: string): void => {
    if (!/^[^#\n]*\sfilter=/m.test(rules)) return;
    const doubt = "this store did not import that history, so its files may not have passed through";
    throw new SkeinError("refused", `${doubt} the filters in ${where}`, {
      hint: "export it from the store that imported it, or `skein git import` it here too",
    });
  };
  if (home) check(attributesOf(home).join("\n"), "your attribute files");
  for (const row of storeGit.lines(["rev-list", "--objects", "--no-walk", "--stdin"], commits)) {
    const [id, path] = [row.slice(0, EMPTY_TREE_ID.length), row.slice(EMPTY_TREE_ID.length + 1)];
    if (nameOf(path) === ".gitattributes")
      check(decodeName((await store.objects.read(id)).body), displayPath(path));
  }
}

export interface NativeExport {
  store: LocalStore;
  git: GitRepository;
  /** The repository that the working bytes came from. */
  home: GitRepository | undefined;
  /** Holds the plain commits' ids in `git`, and gains the natives'. */
  commits: Map<ObjectId, GitId>;
  tip: ObjectId;
  /** For the tip. */
  message: string | undefined;
  author: GitAuthor | undefined;
  /** Whether an earlier export of the tip stands, although a message or author is given. */
  isSettled(commit: GitId): boolean;
}

/** Commits the native revisions that `git` lacks, through its conversions. Returns how many those were. */
export async function exportNatives({ natives }: Lineage, job: NativeExport): Promise<number> {
  const { store, commits, tip } = job;
  const earlier = await store.state.read((state) =>
    Promise.all(Array.from(natives.keys(), (id) => exported.list(state, [id]))),
  );
  const pairs = earlier.flat().map(({ parts }) => parts as [ObjectId, GitId]);
  const present = job.git.present(pairs.map(([, commit]) => commit));
  const isRedone = job.message !== undefined || job.author !== undefined;
  for (const [id, commit] of pairs.filter(([, each]) => present.has(each))) {
    const isRival = commits.has(id) || (id === tip && isRedone);
    if (!isRival || job.isSettled(commit)) commits.set(id, commit);
  }
  const needed = new Set([tip]);
  for (const id of needed) for (const parent of commits.has(id) ? [] : natives.get(id)!) needed.add(parent);
  const fresh = [...natives.keys()].filter((id) => needed.has(id) && !commits.has(id));
  if (fresh.length === 0) return 0;

  await store.scratch.use(async (newPath) => {
    const attributes = newPath();
    writeFileSync(
      attributes,
      [job.git, job.home].flatMap((git) => (git ? attributesOf(git) : [])).join("\n"),
    );
    const autocrlf = job.home?.settings().get("core.autocrlf");
    const settings = [
      `core.attributesFile=${attributes}`,
      ...(autocrlf ? [`core.autocrlf=${autocrlf}`] : []),
    ];
    try {
      for (const id of fresh) commits.set(id, await commitNative(id, job.git.with({ settings }), job));
    } finally {
      rmSync(attributes);
    }
  });
  await store.state.transact(async (tx) => {
    for (const id of fresh) exported.put(tx, [id, commits.get(id)!], true);
  });
  return fresh.length;
}

/** The rules that no tree holds. Those of the files' own checkout apply wherever the files go. */
function attributesOf(git: GitRepository): string[] {
  const { XDG_CONFIG_HOME, HOME } = git.env;
  const usual = `--default=${XDG_CONFIG_HOME || `${HOME}/.config`}/git/attributes`;
  const personal = git.run(["config", "--type=path", usual, "core.attributesFile"]);
  const files = [personal, `${git.commonDirectory}/info/attributes`].filter(Boolean);
  return files.map((file) => readIfPresent(resolve(git.root, file))?.toString() ?? "");
}

async function commitNative(id: ObjectId, git: GitRepository, job: NativeExport): Promise<GitId> {
  const { store, commits } = job;
  const { tree, parents, author, message } = decodeCommit(await readBody(store.objects, id, "commit"));
  const known = parents[0]
    ? { tree: await treeOf(store.objects, parents[0]), gitTree: commits.get(parents[0])! }
    : undefined;
  const { gitTree } = await treeToGit(store, git, tree, known);
  const { name, email, seconds, zone } = decodeIdentity(author);
  const isReal = author !== NATIVE;
  return writeGitCommit(git.with({ env: isReal ? { GIT_AUTHOR_DATE: `@${seconds} ${zone}` } : {} }), {
    gitTree,
    parents: parents.map((parent) => commits.get(parent)!),
    author: isReal ? { name, email } : job.author,
    message:
      (id === job.tip && job.message) ||
      message ||
      (await describe(store, known?.tree, tree, parents.length)),
  });
}

async function describe(
  { objects }: LocalStore,
  base: ObjectId | undefined,
  tree: ObjectId,
  parents: number,
): Promise<string> {
  const changes = await diffTrees(objects, base ?? EMPTY_TREE_ID, tree);
  const verb =
    parents > 1
      ? "Merge"
      : changes.every(({ before }) => !before)
        ? "Add"
        : changes.every(({ after }) => !after)
          ? "Remove"
          : "Update";
  const paths = changes.map(({ path }) => displayPath(path));
  return changes.length === 0 ? (parents > 1 ? verb : "Change nothing") : `${verb} ${listSome(paths, 3)}`;
}
