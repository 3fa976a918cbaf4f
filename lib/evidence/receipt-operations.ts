import { Link } from "../../objects-format/cbor.ts";
import { isObjectId, type ObjectId } from "../../objects-format/object.ts";
import { SkeinError } from "../base/errors.ts";
import type { Field } from "../operation/fields.ts";
import type { OperationContext } from "../operation/operation.ts";
import { OPERATION_ID, once, sharedOperation } from "../operation/shared.ts";
import { resolveName, resolveTree, shortId } from "../source/revisions.ts";
import { scanCheckout } from "../source/scan.ts";
import { HASH_ONLY } from "../source/working-file.ts";
import { repositoryIdentity } from "../store/create-store.ts";
import { readLogs } from "./receipt-logs.ts";
import { evidenceFor, fileReceipt, receiptRecords } from "./receipt-store.ts";

export const addReceipt = sharedOperation({
  name: "receipt add",
  summary: "File a stored receipt under its tree",
  role: "contributor",
  input: {
    receipt: { type: "string", positional: true, required: true, help: "the full id of its record" },
    logs: { type: "string", list: true, value: "ID", help: "the records of its commands' output, in order" },
    observed: { type: "boolean", help: "the caller's Skein ran it" },
    operationId: OPERATION_ID,
  },
  async decide({ store }, { operationId, ...input }) {
    const link = new Link(input.receipt);
    const receipt = await receiptRecords.read(store.objects, link.id);
    const logs = input.logs.map((id) => new Link(id, true));
    if (!Array.isArray(receipt.commands) || !Number.isSafeInteger(receipt.finishedAt) || !receipt.subject)
      throw new SkeinError("bad_input", `record ${link.id} is not a whole receipt`);
    await store.state.transact(
      (tx) => fileReceipt(tx, receipt, { receipt: link, isObserved: input.observed, signers: [], logs }),
      once(operationId, ["receipt add", input]),
    );
    return { id: link.id };
  },
});

export const TREE_FIELD = {
  type: "string",
  value: "TREE-ISH",
  help: "a tree, revision or entry; by default the working files",
} as const satisfies Field;

export const listReceipts = sharedOperation({
  name: "receipt list",
  summary: "List the receipts for a tree, in the order of filing",
  role: "reader",
  input: { tree: { ...TREE_FIELD, positional: true } },
  prepare: async (context, { tree }) => ({ tree: await treeNamed(context, tree) }),
  async decide({ store }, { tree }) {
    if (tree === undefined) throw new SkeinError("usage", "name a tree");
    return { repository: await repositoryIdentity(store), tree, ...(await evidenceFor(store, tree)) };
  },
});

export const showReceipt = sharedOperation({
  name: "receipt show",
  summary: "Show a receipt, with the output that was kept",
  role: "reader",
  input: { id: { type: "string", positional: true, required: true, help: "the receipt" } },
  async decide({ store }, { id: name }) {
    const id = await resolveName(store, name);
    const receipt = await receiptRecords.read(store.objects, id);
    const tree = receipt.subject?.tree;
    const filed = tree ? (await evidenceFor(store, tree)).evidence.filter((each) => each.id === id) : [];
    if (filed.length === 0)
      throw new SkeinError("not_found", `receipt ${shortId(id)} is not filed in this store`);
    return {
      id,
      receipt,
      isObserved: filed.some(({ isObserved }) => isObserved),
      signers: [...new Set(filed.flatMap(({ signers }) => signers))],
      logs: await readLogs(store.objects, filed.find(({ logs }) => logs?.length)?.logs),
    };
  },
});

/** The tree that a name leads to, or that of the working files. A full id that is not stored stands for itself. */
export async function treeNamed(
  context: Pick<OperationContext, "store" | "checkout">,
  name: string | undefined,
): Promise<ObjectId> {
  const { store } = context;
  if (name === undefined) return (await scanCheckout(store, context.checkout, HASH_ONLY)).tree;
  return isObjectId(name) && !(await store.objects.has(name)) ? name : resolveTree(store, name);
}
