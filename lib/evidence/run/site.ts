import { chmodSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import type { ObjectId } from "../../../objects-format/object.ts";
import { isSystemError } from "../../base/errors.ts";
import { lstatIfPresent } from "../../base/files.ts";
import { isWithin, withinAny } from "../../base/paths.ts";
import { displayPath, listSome } from "../../base/text.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { pathInCheckout } from "../../source/checkout.ts";
import { scanCheckout } from "../../source/scan.ts";
import { diffTrees } from "../../source/tree-diff.ts";
import { HASH_ONLY } from "../../source/working-file.ts";
import { fill } from "../../workspace/fill.ts";
import type { Recipe } from "../recipe.ts";
import { type Dependencies, findDependencies } from "./dependencies.ts";
import { copyFiles, surveyFiles } from "./dependency-files.ts";
import type { Job } from "./runner.ts";
import { guardSource, surveySubmodules } from "./source-guard.ts";

/** Something about a run that its reader should know: a code for the receipt, and words for the log. */
export interface Remark {
  code: string;
  text: string;
}

/** Where a tree's commands are to run, and with which of the checkout's dependencies. */
export interface SitePlan {
  tree: ObjectId;
  isInPlace: boolean;
  /** The checkout's dependency directories, and those of them that the commands get. */
  found: string[];
  lent: Dependencies[];
  needsInstall: boolean;
  /** What is wrong with the checkout's dependencies, if anything. */
  unfitness: string | undefined;
  /** In place: a fingerprint of each submodule's files, of which the tree says nothing. */
  submodules: string[];
  /** The checkout's own, by absolute path: files that hold secrets, and the repository's metadata. */
  secrets: string[];
  metadata: string[];
  caveats: Remark[];
  /** What the commands must do without. They can still pass, but a failure says nothing of the tree. */
  lack: Remark | undefined;
}

export async function planSite(
  { store, checkout }: OperationContext,
  tree: ObjectId,
  { install, copy }: Recipe,
  wantsCopy: boolean,
): Promise<SitePlan> {
  const { root } = checkout;
  const scan = await scanCheckout(store, checkout, HASH_ONLY);
  const found = await findDependencies(store.objects, tree, root, scan.skipped);
  const staleness = found.find((each) => each.staleness)?.staleness;
  const edited = found.flatMap(({ path, newer }) => newer.map((name) => displayPath(`${path}/${name}`)));
  const missing = found.find((each) => each.missing)?.missing;
  const isWhole = scan.tree === tree && !scan.workspace?.scope;
  const isShort = found.length === 0 || missing !== undefined;
  const needsInstall = !!install && (isShort || !!staleness || edited.length > 0);
  const isInPlace = isWhole && !wantsCopy && !copy && !staleness && !needsInstall;
  const editedText = edited.length > 0 ? `changed since they were installed: ${listSome(edited)}` : undefined;
  const missingText = missing && `${displayPath(missing)} is locked, and not installed`;
  const caveats: Remark[] = [];
  if (editedText) caveats.push({ code: "dependencies_edited", text: editedText });
  if (missingText) caveats.push({ code: "dependencies_missing", text: missingText });
  const lent = staleness || needsInstall ? [] : found;
  // A link is left alone: a mount would land on its target.
  const present = (paths: string[]): string[] =>
    paths.map((path) => `${root}/${path}`).filter((path) => lstatIfPresent(path)?.isSymbolicLink() === false);
  const storePath = pathInCheckout(checkout, store.directory);
  const metadata = [".git", ".skein"];
  return {
    tree,
    isInPlace,
    found: found.map(({ path }) => path),
    lent,
    needsInstall,
    unfitness: staleness ?? editedText ?? missingText,
    submodules: isInPlace ? await surveySubmodules(store.objects, tree, root) : [],
    secrets: present(scan.skipped.filter(({ reason }) => reason === "secret").map(({ path }) => path)),
    metadata: present(storePath && !withinAny(metadata)(storePath) ? [...metadata, storePath] : metadata),
    caveats: lent.length > 0 ? caveats : [],
    lack:
      staleness && !needsInstall
        ? {
            code: "stale_dependencies",
            text: `running without the checkout's dependencies, since ${staleness}; install them again, or give the recipe an "install" command`,
          }
        : undefined,
  };
}

export interface Site {
  source: string;
  lack: Remark | undefined;
  /** What has happened to the files since the site was opened. */
  inspect(): Promise<{ changed: string[]; caveats: Remark[] }>;
}

/** A copy goes into `scratch`, which must not exist, and which the caller removes. */
export async function openSite(context: OperationContext, plan: SitePlan, scratch: string): Promise<Site> {
  const { store, checkout } = context;
  const { tree, isInPlace, lent } = plan;
  const source = isInPlace ? checkout.root : `${scratch}/${basename(checkout.root) || "source"}`;
  if (!isInPlace) {
    mkdirSync(scratch, { mode: 0o700 });
    mkdirSync(source);
    await fill(store, { id: "copy", root: source }, tree, undefined);
    for (const { directory, path } of lent)
      copyFiles(directory, path, { checkout: checkout.root, copy: source });
  }
  const used = lent.map((each) => {
    const directory = `${source}/${each.path}`;
    return isInPlace ? each : { ...each, directory, ...surveyFiles(directory) };
  });
  const { submodules, touched } = await guardSource(store.objects, tree, source);
  const absent = `a copy has no files for the submodules ${listSome(submodules.map(displayPath))}`;
  return {
    source,
    lack:
      plan.lack ??
      (isInPlace || submodules.length === 0 ? undefined : { code: "missing_submodule", text: absent }),
    async inspect() {
      // Only the commands write in a copy, so a new file there is their output. In place it may be anyone's.
      const differing = isInPlace ? await differences(context, tree) : [];
      const written = used
        .filter(({ directory, fingerprint }) => surveyFiles(directory).fingerprint !== fingerprint)
        .map(({ path }) => displayPath(path));
      const text = `written during the run${isInPlace ? "" : ", in the copy only"}: ${listSome(written)}`;
      return {
        changed: [...new Set([...differing, ...touched()])],
        caveats: written.length > 0 ? [{ code: "dependencies_written", text }] : [],
      };
    },
  };
}

/** An active virtual environment, or `npm run`, puts the checkout on PATH; a copy must not run its files. */
export function jobInCopy(job: Job, { found }: SitePlan, copy: string): Job {
  const isDependency = withinAny(found);
  const moved = (entry: string): string => {
    const path = entry.slice(job.source.length + 1);
    const isOwn = isWithin(entry, job.source) && (isDependency(path) || lstatIfPresent(`${copy}/${path}`));
    return isOwn ? copy + entry.slice(job.source.length) : entry;
  };
  const env = { ...job.env };
  for (const name of ["PATH", "VIRTUAL_ENV", ...job.passed])
    env[name] = job.env[name]?.split(":").map(moved).join(":");
  return { ...job, source: copy, env };
}

async function differences({ store, checkout }: OperationContext, tree: ObjectId): Promise<string[]> {
  if ((await scanCheckout(store, checkout, HASH_ONLY)).tree === tree) return [];
  // Stored this time, since only trees that can be read can be compared.
  const now = await store.objects.write((writer) => scanCheckout(store, checkout, writer));
  const paths = (await diffTrees(store.objects, tree, now.tree)).map(({ path }) => path);
  return paths.length > 0 ? paths : ["."];
}

/** What cannot be removed is left to the system, since it must not cost a receipt or block later runs. */
export function removeScratch(scratch: string): void {
  for (const isRetry of [false, true]) {
    try {
      // Commands leave directories that cannot be written, as Go's module cache does.
      if (isRetry) makeWritable(scratch);
      rmSync(scratch, { recursive: true, force: true });
      return;
    } catch (error) {
      if (!isSystemError(error)) throw error;
    }
  }
}

function makeWritable(directory: string): void {
  chmodSync(directory, 0o700);
  for (const entry of readdirSync(directory, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(`${directory}/${entry.name}`);
}
