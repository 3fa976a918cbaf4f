import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { Link } from "../../../objects-format/cbor.ts";
import { isKind, SkeinError } from "../../base/errors.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { resolveName } from "../../source/revisions.ts";
import type { FileChange } from "../../source/tree-diff.ts";
import { HASH_ONLY, sameVersion } from "../../source/working-file.ts";
import { writeChanges } from "../../source/write-changes.ts";
import { Scratch } from "../../store/scratch.ts";
import { type ChangeSummary, readTurn, summarize } from "../../timeline/changes.ts";
import { versionOnDisk } from "../../timeline/rewrite.ts";

export async function writeStaged(
  { store, checkout: { root } }: OperationContext,
  staged: string,
): Promise<{ changes: ChangeSummary[] }> {
  const record = new Link(await resolveName(store, staged));
  const changes: FileChange[] = [];
  for (const change of (await readTurn(store.objects, record)).changes)
    if (!sameVersion(await versionOnDisk(HASH_ONLY, root, change.path), change.after)) changes.push(change);
  const directory = mkdtempSync(`${root}/.skein-incoming-`);
  try {
    mkdirSync(`${directory}/locks`);
    await writeChanges({ ...store, scratch: new Scratch(directory, store.lockTimeoutMs) }, root, changes);
  } catch (error) {
    if (!isKind(error, "stale")) throw error;
    throw new SkeinError("stale", error.message, { hint: "take the work over again, which merges anew" });
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
  return { changes: changes.map(summarize) };
}
