import { Link } from "../../../objects-format/cbor.ts";
import type { ObjectId } from "../../../objects-format/object.ts";
import { withinAny } from "../../base/paths.ts";
import { MINUTE } from "../../base/units.ts";
import { actorLabel, sessionOf } from "../../operation/actor.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { withCheckoutLock } from "../../source/checkout.ts";
import { mergeFile, sameKind } from "../../source/merge-file.ts";
import type { FileChange } from "../../source/tree-diff.ts";
import { type FileVersion, sameVersion } from "../../source/working-file.ts";
import { involvesSubmodule } from "../../source/write-changes.ts";
import type { Store } from "../../store/store.ts";
import { knownChanges } from "../../timeline/attribution.ts";
import { capture } from "../../timeline/capture.ts";
import { type ChangeSummary, readTurn, summarize } from "../../timeline/changes.ts";
import { rewriteFiles, versionOnDisk } from "../../timeline/rewrite.ts";
import type { Stint } from "../items.ts";
import type { FoundFiles } from "./found.ts";
import { isLocalName } from "./place.ts";

// A lost session's last edits are recorded just after it is found so, and a hub's clock may differ.
const LAST_EDITS_MS = 10 * MINUTE;

/** What the earlier leads left. */
export interface Legacy {
  checkpoint: FoundFiles | undefined;
  /** Those since the checkpoint, the new lead's last. */
  stints: Stint[];
}

export interface Brought {
  changes: ChangeSummary[];
  /** How many files were edited after the last checkpoint. */
  later: number;
  /** `markers`: both versions are in the file. `kept`: the file is as it was, and the other version is `blob`. */
  conflicts: { path: string; outcome: "markers" | "kept"; blob?: ObjectId | undefined }[];
  /** Gc has dropped some of the edits made after the last checkpoint. */
  isIncomplete: boolean;
  /** The commit that the work stands on, if this checkout's history lacks it. */
  lacks?: string | undefined;
  /** The timeline entry that `undo` takes. */
  entry?: ObjectId | undefined;
}

/** Merges the earlier leads' changes into the checkout, after a snapshot of all that it holds. */
export async function bringFiles(context: OperationContext, name: string, legacy: Legacy): Promise<Brought> {
  const { store, checkout } = context;
  const { objects } = store;
  const { theirs, ...facts } = await changesLeft(store, legacy);
  const brought: Brought = { changes: [], conflicts: [], ...facts };
  const [here, source] = [legacy.stints.at(-1), legacy.stints.at(-2) ?? legacy.checkpoint];
  if (!source || theirs.length === 0) return brought;
  const isHere = source.checkout === checkout.id && source.branch === here?.branch;
  if (!isHere && source.origin !== here?.origin) brought.lacks = ifLacking(context, source.origin);
  const labels = { base: "base", ours: actorLabel(context.actor), theirs: name };

  return withCheckoutLock(store, checkout, async () => {
    const captured = await capture(store, checkout);
    const isOutOfReach = withinAny(
      captured.skipped.flatMap(({ path, reason }) =>
        reason === "nested_repository" || reason === "outside_scope" ? path : [],
      ),
    );
    const onDisk = new Map<string, FileVersion | undefined>();
    await objects.write(async (writer) => {
      for (const { path } of theirs) onDisk.set(path, await versionOnDisk(writer, checkout.root, path));
    });
    const changes: FileChange[] = [];
    await objects.write(async (writer) => {
      for (const { path, before: base, after } of theirs) {
        const ours = onDisk.get(path);
        const keep = (): unknown => brought.conflicts.push({ path, outcome: "kept", blob: after?.id });
        const isUntouched = sameVersion(ours, base);
        // In the lead's own checkout, any other content is newer than what was recorded.
        if (sameVersion(ours, after) || (isHere && !isUntouched)) continue;
        if (isOutOfReach(path)) keep();
        else if (isUntouched) changes.push({ path, before: ours, after });
        else if (!ours || !after || !sameKind(ours, after)) keep();
        else {
          const { version, isClean, content } = await mergeFile(objects, writer, base, ours, after, {
            labels,
          });
          if (!isClean && content !== "text") keep();
          else if (!sameVersion(ours, version)) changes.push({ path, before: ours, after: version });
          if (!isClean && content === "text") brought.conflicts.push({ path, outcome: "markers" });
        }
      }
    });
    if (changes.length === 0) return brought;
    const [subject = captured.revision] = legacy.checkpoint
      ? await objects.idsWithPrefix(legacy.checkpoint.snapshot)
      : [];
    const { entry } = await rewriteFiles(context, captured, { cause: "restore", subject, changes });
    return { ...brought, changes: changes.map(summarize), entry };
  });
}

function ifLacking({ checkout: { git } }: OperationContext, origin: string | undefined): string | undefined {
  if (!git || !origin || isLocalName(origin)) return undefined;
  return git.attempt(["merge-base", "--is-ancestor", origin, "HEAD"]).status === 0 ? undefined : origin;
}

/** The checkpoint's changes, carried on by each edit that a lead made afterwards. */
async function changesLeft(
  store: Store,
  { checkpoint, stints }: Legacy,
): Promise<{ theirs: FileChange[] } & Pick<Brought, "later" | "isIncomplete">> {
  const { changes } = await readTurn(store.objects, checkpoint && new Link(checkpoint.changes));
  const byPath = new Map<string, FileChange>(changes.map((change) => [change.path, change]));
  const later = new Set<string>();
  let isIncomplete = false;
  for (const [index, { actor, checkout, cursor: from, ended }] of stints.entries()) {
    if (ended === 0) continue;
    const successor = stints.slice(index).find((stint) => stint.actor !== actor);
    const known = await knownChanges(store, checkout, from, ended && ended + LAST_EDITS_MS);
    isIncomplete ||= !known;
    for (const { path, before, after, by, cursor, isCall } of known ?? []) {
      const isLeads = by && sessionOf(by) === sessionOf(actor) && cursor <= (successor?.cursor ?? cursor);
      // The new lead may have undone an earlier takeover, and now wants it after all.
      if (!isLeads || (!isCall && !successor) || involvesSubmodule({ path, before, after })) continue;
      const change = { path, before: byPath.has(path) ? byPath.get(path)!.before : before, after };
      const stored = await Promise.all(
        [change.before, after].map((each) => !each || store.objects.has(each.id)),
      );
      isIncomplete ||= stored.includes(false);
      if (stored.includes(false)) continue;
      byPath.set(path, change);
      if (successor) later.add(path);
    }
  }
  const theirs = [...byPath.values()].filter(({ before, after }) => !sameVersion(before, after));
  return { theirs, later: later.size, isIncomplete };
}
