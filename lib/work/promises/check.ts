import type { ObjectId } from "../../../objects-format/object.ts";
import { plainLine } from "../../base/text.ts";
import { recipeRecords } from "../../evidence/recipe.ts";
import { subjectToCheck } from "../../evidence/run/checked-subject.ts";
import type { RunListeners } from "../../evidence/run/run-commands.ts";
import { type RunRequest, runRecipe } from "../../evidence/run/run-recipe.ts";
import type { Input } from "../../operation/fields.ts";
import type { OperationContext, ResultOf } from "../../operation/operation.ts";
import { promiseStatus } from "./status.ts";

/** Runs each recipe that the promises pin, once, and then judges them. */
export async function checkPromises(
  context: OperationContext,
  {
    promises,
    tree,
    ...request
  }: Input<typeof promiseStatus.input> & RunListeners & Pick<RunRequest, "again">,
): Promise<ResultOf<typeof promiseStatus>> {
  const subject = await subjectToCheck(context, tree);
  const question = { promises, tree: subject.tree };
  const names = new Map<ObjectId, string>();
  for (const { criteria } of (await promiseStatus.run(context, question)).promises)
    for (const { pinned, recipe } of criteria) if (pinned) names.set(pinned.id, recipe!);
  for (const [digest, name] of names) {
    if (request.signal?.aborted) break;
    const recipe = await recipeRecords.read(context.store.objects, digest);
    const { isReused, receipt } = await runRecipe(context, { ...request, name, recipe, subject });
    if (isReused && receipt.outcome === "failed")
      request.onRemark?.(`${plainLine(name)} has failed on these files before; --again runs it once more`);
  }
  return promiseStatus.run(context, question);
}
