import { isKind } from "../../base/errors.ts";
import { perform } from "../../operation/context.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { scanCheckout } from "../../source/scan.ts";
import { diffTrees } from "../../source/tree-diff.ts";
import { workingHere } from "./here.ts";
import { showChange } from "./show.ts";

/** The files edited in this checkout since its change last took them. None for any other change. */
export async function laterEdits(context: OperationContext, named: string | undefined): Promise<string[]> {
  const { store, checkout } = context;
  const { change, taken } = (await workingHere(context)) ?? {};
  if (!taken || (named ?? change) !== change) return [];
  const { tree } = await store.objects.write((writer) => scanCheckout(store, checkout, writer));
  if (tree === taken.tree) return [];
  const pathsSince = async (old: string): Promise<string[]> =>
    (await diffTrees(store.objects, old, tree)).map(({ path }) => path);
  try {
    // What another landing has brought into the checkout is no edit.
    const unlike = new Set(await pathsSince((await perform(context, showChange, { change })).tree));
    return (await pathsSince(taken.tree)).filter((path) => unlike.has(path));
  } catch (error) {
    // The snapshot may have been purged.
    if (isKind(error, "missing_object")) return [];
    throw error;
  }
}
