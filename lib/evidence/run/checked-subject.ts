import type { ObjectId } from "../../../objects-format/object.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { withCheckoutLock } from "../../source/checkout.ts";
import { resolveTree } from "../../source/revisions.ts";
import { capture, enter, UNTIL_ENTERED } from "../../timeline/capture.ts";
import type { Subject } from "../receipt.ts";
import { listReceipts } from "../receipt-operations.ts";

/** The named tree, or the working files, which go on the timeline so that it shows what was checked. */
export async function subjectToCheck(
  context: OperationContext,
  name: string | undefined,
): Promise<Subject & { tree: ObjectId }> {
  const { store, checkout, actor } = context;
  const tree =
    name !== undefined
      ? await resolveTree(store, name)
      : await withCheckoutLock(store, checkout, async () => {
          const captured = await capture(store, checkout, UNTIL_ENTERED);
          await enter(store, captured, { cause: "before-check", actor });
          return captured.tree;
        });
  // With a hub this is the team's identity, and one that cannot be reached is found out before the run.
  const { repository } = await listReceipts.run(context, { tree });
  return { repository, tree };
}
