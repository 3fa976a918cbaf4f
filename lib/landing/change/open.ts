import { Link } from "../../../objects-format/cbor.ts";
import { SkeinError } from "../../base/errors.ts";
import { writeContract } from "../../evidence/contract.ts";
import type { Fields } from "../../operation/fields.ts";
import { validate } from "../../operation/request.ts";
import { OPERATION_ID, once, sharedOperation } from "../../operation/shared.ts";
import { NAME } from "../../operation/user-json.ts";
import { treeOf } from "../../source/revisions.ts";
import { repositoryIdentity } from "../../store/create-store.ts";
import { nextInSequence } from "../../store/state/key-space.ts";
import type { Store } from "../../store/store.ts";
import { transactPlanned } from "../planned.ts";
import { requireTarget, TARGET_FIELD, type Target } from "../target/targets.ts";
import { TargetGraph } from "./candidate.ts";
import {
  type Change,
  changeOrder,
  changes,
  contextRecords,
  putChange,
  type ReviewContext,
} from "./changes.ts";
import { type Revised, revisedOf } from "./revise.ts";
import { addOmissions, OMIT_FIELD, TERM_FIELDS, termsOf } from "./terms.ts";

export const OPEN_FIELDS = {
  asked: { type: "string", positional: true, required: true, value: "REQUEST", help: "what is asked for" },
  ...TERM_FIELDS,
  omit: OMIT_FIELD,
  target: TARGET_FIELD,
  name: { type: "string", value: "NAME", help: "call the change this, and not by its number" },
  operationId: OPERATION_ID,
} as const satisfies Fields;

export const openChange = sharedOperation({
  name: "change open",
  summary: "Record a new change, with no work in it yet",
  role: "contributor",
  input: {
    ...OPEN_FIELDS,
    from: { type: "string", value: "ID", help: "the revision that the work will grow from" },
  },
  decide({ store, actor }, { operationId, from, ...input }): Promise<Revised> {
    const { objects, state } = store;
    return transactPlanned(store, once(operationId, ["change open", input]), async () => {
      const { name } = input;
      if (name !== undefined && /^\d+$/.test(validate(NAME, name, "the change's name")))
        throw new SkeinError("usage", "a change's name cannot be a number, since each has one of its own");
      const { target, time } = await state.read(async (reader) => ({
        target: await requireTarget(reader, input.target),
        time: reader.now,
      }));
      if (from !== undefined) await checkStart(store, target, from);
      const contract = await writeContract(objects, input.asked, termsOf(input), { author: actor, time });
      const omissions = addOmissions([], input.omit);
      // Taken first, since the context holds it. A number that a failed call took stays unused.
      const number = await state.transact((tx) => nextInSequence(tx, "change"));
      const id = name ?? String(number);
      const base = target.revision === undefined ? undefined : new Link(target.revision);
      const context: ReviewContext = {
        ...{ repository: await repositoryIdentity(store), change: id, changeVersion: 1, contract, omissions },
        ...{ target: target.name, targetVersion: target.version, base, revision: base, conflicts: [] },
      };
      const change: Change = {
        ...{ id, number, state: "open", version: 1, author: actor },
        context: await objects.write((writer) => contextRecords.write(writer, context)),
        fork: base && new Link(await treeOf(objects, base.id)),
      };
      return async (tx) => {
        if (await changes.get(tx, [id]))
          throw new SkeinError("stale", `there is a change ${id} already`, { hint: "choose another name" });
        changeOrder.put(tx, ["all", number], id);
        putChange(tx, change, "start", actor);
        return revisedOf(change, context, true);
      };
    });
  },
});

/** Work with no history in common is taken as written against the target as it is now, so it has to be. */
async function checkStart(store: Store, { name, revision }: Target, from: string): Promise<void> {
  const graph = new TargetGraph(store, name);
  if (!revision || (await graph.node(from)).tree === (await graph.node(revision)).tree) return;
  if ((await graph.mergeBases([revision], [from])).length > 0) return;
  throw new SkeinError("bad_input", `this workspace has no history in common with ${name}`, {
    hint: "`skein change start --workspace DIR REQUEST` makes one that has",
  });
}
