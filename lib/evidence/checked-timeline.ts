// The timeline's two readers, with the checks that ran on each entry's files.
import type { ObjectId } from "../../objects-format/object.ts";
import { operation } from "../operation/operation.ts";
import { treeOf } from "../source/revisions.ts";
import type { Store } from "../store/store.ts";
import { listTimeline as listEntries } from "../timeline/list.ts";
import { showEntry as showBareEntry } from "../timeline/show-entry.ts";
import type { Outcome } from "./receipt.ts";
import { evidenceFor, receiptRows } from "./receipt-store.ts";

/** The newest receipt of one check. It is a record, not a verdict: only the gate weighs it. */
export interface CheckView {
  name: string;
  outcome: Outcome;
  receipt: ObjectId;
  /** Skein ran it here. Otherwise it is someone's word. */
  isObserved: boolean;
}

export const listTimeline = operation({
  ...listEntries,
  async run(context, input) {
    const page = await listEntries.run(context, input);
    return { ...page, entries: await withChecks(context.store, page.entries) };
  },
});

export const showEntry = operation({
  ...showBareEntry,
  run: async (context, input) =>
    (await withChecks(context.store, [await showBareEntry.run(context, input)]))[0]!,
});

async function withChecks<View extends { revision: ObjectId }>(
  store: Store,
  views: View[],
): Promise<(View & { checks?: CheckView[] | undefined })[]> {
  if ((await store.state.read((state) => receiptRows.list(state, [], { limit: 1 }))).length === 0)
    return views;
  const checked = [];
  for (const view of views) {
    const { evidence } = await evidenceFor(store, await treeOf(store.objects, view.revision));
    // What Skein saw outranks what it was told.
    evidence.sort(
      (left, right) =>
        +left.isObserved - +right.isObserved || left.receipt.finishedAt - right.receipt.finishedAt,
    );
    const newest = new Map<string, CheckView>();
    for (const { id, receipt, isObserved } of evidence)
      newest.set(receipt.check, { name: receipt.check, outcome: receipt.outcome, receipt: id, isObserved });
    checked.push({ ...view, checks: newest.size > 0 ? [...newest.values()] : undefined });
  }
  return checked;
}
