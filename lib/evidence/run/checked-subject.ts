import type { ObjectId } from "../../../objects-format/object.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { withCheckoutLock } from "../../source/checkout.ts";
import { resolveTree } from "../../source/revisions.ts";
import { repositoryIdentity } from "../../store/create-store.ts";
import { capture, enter, UNTIL_ENTERED } from "../../timeline/capture.ts";
import type { Subject } from "../receipt.ts";

/** The named tree, or the working files, which go on the timeline so that it shows what was checked. */
export async function subjectToCheck(
  { store, checkout, actor }: OperationContext,
  name: string | undefined,
): Promise<Subject & { tree: ObjectId }> {
  const repository = await repositoryIdentity(store);
  if (name !== undefined) return { repository, tree: await resolveTree(store, name) };
  return withCheckoutLock(store, checkout, async () => {
    const captured = await capture(store, checkout, UNTIL_ENTERED);
    await enter(store, captured, { cause: "before-check", actor });
    return { repository, tree: captured.tree };
  });
}
