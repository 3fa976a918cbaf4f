import type { ObjectId } from "../../../objects-format/object.ts";
import { contractRecords } from "../../evidence/contract.ts";
import { sharedOperation } from "../../operation/shared.ts";
import type { ObjectReader } from "../../store/objects/object-store.ts";
import { contextRecords } from "../change/changes.ts";
import { type Move, movesOf, requireTarget, TARGET_FIELD, targets, viewOfTarget } from "./targets.ts";

export interface MoveView
  extends Pick<Move, "version" | "kind" | "old" | "epoch" | "time" | "actor" | "gitCommit"> {
  revision: ObjectId;
  change?: string;
  commitment?: string;
}

export async function viewOfMove(
  objects: ObjectReader,
  { landing, revision, ...facts }: Move,
): Promise<MoveView> {
  const view = { ...facts, revision: revision.id };
  if (!landing) return view;
  const { change, contract } = await contextRecords.read(objects, landing.context.id);
  return { ...view, change, commitment: (await contractRecords.read(objects, contract.id)).commitment };
}

export const listTargets = sharedOperation({
  name: "target list",
  summary: "List the targets",
  role: "reader",
  input: {},
  decide: async ({ store }) => ({
    targets: (await store.state.read((state) => targets.list(state))).map(({ value }) => viewOfTarget(value)),
  }),
});

export const showTarget = sharedOperation({
  name: "target show",
  summary: "Show where a target is, and its latest moves",
  role: "reader",
  input: {
    target: { ...TARGET_FIELD, positional: true },
    limit: {
      type: "integer",
      short: "n",
      default: 10,
      value: "N",
      help: "list this many moves; 10 by default",
    },
    before: { type: "integer", value: "N", help: "list only the moves before this version" },
  },
  async decide({ store }, { target: name, limit, before = Number.POSITIVE_INFINITY }) {
    const target = await store.state.read((state) => requireTarget(state, name));
    const version = Math.max(0, Math.min(target.version, before - 1));
    const listed: MoveView[] = [];
    for await (const move of movesOf(store, { ...target, version })) {
      if (listed.length >= limit) break;
      listed.push(await viewOfMove(store.objects, move));
    }
    return { ...viewOfTarget(target), moves: listed, isComplete: listed.length === version };
  },
});
