import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import { perform } from "../../operation/context.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { treeOf } from "../../source/revisions.ts";
import type { Skipped } from "../../source/skipped.ts";
import { checkNotMerging, checkpointWorkspace } from "../../workspace/checkpoint.ts";
import { withWorkspace } from "../../workspace/move.ts";
import type { Taken } from "./here.ts";
import { showChange } from "./show.ts";

export interface Work {
  revision: ObjectId;
  /** What it was written against, where its history does not say. */
  base: ObjectId | undefined;
  skipped: Skipped[];
  taken: Taken;
}

/**
 * A workspace's checkpoints join the target's history. So the one that was made for the change last time is
 * replaced, and a draft that nobody approved stays out. A branch may have been shared, and is never rewritten.
 */
export function workOfWorkspace(context: OperationContext, last: Taken | undefined): Promise<Work> {
  return withWorkspace(context, undefined, async (workspace) => {
    const { store } = context;
    await checkNotMerging(store, workspace);
    const isDraft = !workspace.branch && workspace.generation === last?.generation;
    const isAmending = isDraft && workspace.base?.id === last?.revision;
    const { revision, skipped, created, generation } = await checkpointWorkspace(context, workspace, {
      isAmending,
    });
    const tree = await treeOf(store.objects, revision);
    const taken = { tree, revision, generation: created || isAmending ? generation : undefined };
    return { revision, base: undefined, skipped, taken };
  });
}

/** A second change would take the first one's edits for its own. */
export async function checkNotUnderWay(
  context: OperationContext,
  change: string,
  hint: string,
): Promise<void> {
  if ((await perform(context, showChange, { change })).state === "open")
    throw new SkeinError("conflict", `change ${change} is under way in this checkout`, { hint });
}
