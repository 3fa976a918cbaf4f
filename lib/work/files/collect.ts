import { EMPTY_TREE_ID } from "../../../objects-format/object.ts";
import { withinAny } from "../../base/paths.ts";
import { plainLine } from "../../base/text.ts";
import { holds, leftWork } from "../../coordination/holds.ts";
import { sessionOf } from "../../operation/actor.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { withCheckoutLock } from "../../source/checkout.ts";
import { treeOf } from "../../source/revisions.ts";
import { diffTrees, type FileChange } from "../../source/tree-diff.ts";
import { involvesSubmodule } from "../../source/write-changes.ts";
import { capture, enter, UNTIL_ENTERED } from "../../timeline/capture.ts";
import { writeTurn } from "../../timeline/changes.ts";
import type { FoundFiles } from "./found.ts";
import { changesSinceCommit } from "./git-changes.ts";
import { localName, placeOf, type WorkPlaces } from "./place.ts";

/** Snapshots the checkout, and stores how it differs from where the work began there, committed or not. */
export async function collectFiles(
  context: OperationContext,
  { id, paths, places }: WorkPlaces,
  summary: string | undefined,
): Promise<FoundFiles> {
  const { store, checkout, actor } = context;
  const { objects } = store;
  const here = await placeOf(context);
  const { origin } = places.find((place) => place.checkout === checkout.id) ?? here;
  const cursor = await store.state.cursor();
  const captured = await withCheckoutLock(store, checkout, async () => {
    const captured = await capture(store, checkout, UNTIL_ENTERED);
    const words = summary && plainLine(`${id}: ${summary}`);
    await enter(store, captured, { cause: "checkpoint", actor, words, always: Boolean(words) });
    return captured;
  });
  const isSkipped = withinAny(captured.skipped.map(({ path }) => path));
  return objects.write(async (writer) => {
    const [revision] = !checkout.git && origin ? await objects.idsWithPrefix(origin) : [];
    const base = revision ? await treeOf(objects, revision) : EMPTY_TREE_ID;
    const all = checkout.git
      ? await changesSinceCommit(store, writer, checkout.git, origin, captured.tree, isSkipped)
      : await diffTrees(objects, base, captured.tree);
    const stored = all.filter((change) => !involvesSubmodule(change) && !isSkipped(change.path));
    const changes = await withoutOthers(context, stored, paths);
    const record = await writeTurn(writer, { changes, unstored: [] });
    return {
      ...here,
      origin,
      cursor,
      changes: record.id,
      count: changes.length,
      snapshot: localName(captured.revision),
    };
  });
}

/** In a shared checkout, a file that only other agents hold is theirs, unless the work names it. */
function withoutOthers(
  { store, checkout, actor }: OperationContext,
  changes: FileChange[],
  paths: string[],
): Promise<FileChange[]> {
  const isNamed = withinAny(paths);
  return store.state.read(async (state) => {
    const own: FileChange[] = [];
    for (const change of changes) {
      const held = (await holds.list(state, [change.path])).filter(
        ({ value }) => value.data.checkout === checkout.id,
      );
      const isOthers =
        held.length > 0 && held.every(({ value }) => sessionOf(value.holder) !== sessionOf(actor));
      const left = isOthers && (await leftWork.get(state, [change.path, checkout.id]));
      if (!isOthers || isNamed(change.path) || (left && sessionOf(left.holder) === sessionOf(actor)))
        own.push(change);
    }
    return own;
  });
}
