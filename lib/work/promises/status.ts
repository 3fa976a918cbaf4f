import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import type { Criterion } from "../../evidence/contract.ts";
import { gate } from "../../evidence/gate/gate.ts";
import { type Requirement, type Status, worstOf } from "../../evidence/gate/verdict.ts";
import type { RequiredCheck } from "../../evidence/policy.ts";
import type { Evidence, Subject } from "../../evidence/receipt.ts";
import { TREE_FIELD, treeNamed } from "../../evidence/receipt-operations.ts";
import { evidenceFor } from "../../evidence/receipt-store.ts";
import { type Recipe, recipeRecords } from "../../evidence/recipe.ts";
import type { ActorId } from "../../operation/actor.ts";
import { sharedOperation } from "../../operation/shared.ts";
import { repositoryIdentity } from "../../store/create-store.ts";
import type { StateReader } from "../../store/state/transaction.ts";
import { byState, findPromise, nameOfPromise, type PromiseRow, promisesAt } from "./rows.ts";
import { type PromiseView, viewPromise } from "./views.ts";

const MOST_JUDGED = 1000;

export interface PromiseStanding extends Pick<PromiseView, "id" | "version" | "digest" | "commitment"> {
  steward: ActorId;
  status: Status;
  criteria: (Criterion & Pick<Requirement, "status" | "code" | "reason" | "basis">)[];
}

export const promiseStatus = sharedOperation({
  name: "promise status",
  summary: "Say whether promises hold on the working files, by their receipts",
  role: "reader",
  input: {
    promises: {
      type: "string",
      list: true,
      positional: true,
      value: "PROMISE",
      help: "by default every active one",
    },
    tree: TREE_FIELD,
  },
  prepare: async (context, { tree }) => ({ tree: await treeNamed(context, tree) }),
  async decide({ store }, input): Promise<{ tree: ObjectId; status: Status; promises: PromiseStanding[] }> {
    const { tree } = input;
    if (tree === undefined) throw new SkeinError("usage", "name a tree");
    const rows = await store.state.read((reader) => activePromises(reader, input.promises));
    const subject = { repository: await repositoryIdentity(store), tree };
    const { evidence } = await evidenceFor(store, tree);
    const promises: PromiseStanding[] = [];
    const recipes = new Map<ObjectId, Recipe>();
    for (const row of rows) {
      const promise = await viewPromise(store.objects, row);
      for (const { pinned } of promise.criteria)
        if (pinned && !recipes.has(pinned.id))
          recipes.set(pinned.id, await recipeRecords.read(store.objects, pinned.id));
      promises.push(judge(promise, recipes, subject, evidence));
    }
    return { tree, status: worstOf(promises), promises };
  },
});

async function activePromises(state: StateReader, names: readonly string[]): Promise<PromiseRow[]> {
  const all = names.length > 0 ? [] : await byState.list(state, ["active"], { limit: MOST_JUDGED + 1 });
  if (all.length + names.length > MOST_JUDGED)
    throw new SkeinError("limit", `at most ${MOST_JUDGED} promises are judged at once`, {
      hint: "name some",
    });
  const rows = await promisesAt(
    state,
    all.map(({ value }) => value),
  );
  for (const name of new Set(names)) rows.push(await findPromise(state, name));
  const idle = rows.find((row) => row.state !== "active");
  if (idle)
    throw new SkeinError("usage", `${nameOfPromise(idle.number)} is ${idle.state}, so it binds nobody`);
  return rows;
}

/** What no recipe checks is unknown, and so never passes. */
function judge(
  { id, version, digest, commitment, steward, criteria }: PromiseView,
  recipes: ReadonlyMap<ObjectId, Recipe>,
  subject: Subject,
  evidence: readonly Evidence[],
): PromiseStanding {
  const checks: RequiredCheck[] = [];
  // No recipe can have such a name, so receipts apply by their digest alone.
  const nameOf = (criterion: Criterion): string => `${id}/${criterion.id}`;
  for (const criterion of criteria) {
    if (!criterion.pinned) continue;
    const recipe = criterion.pinned.id;
    const { commands } = recipes.get(recipe)!;
    checks.push({ name: nameOf(criterion), recipe, commands, assurance: "observed", issuers: 1 });
  }
  const { status, requirements } = gate({
    subject,
    policy: { checks, issuers: [], exemptPaths: [], guardedPaths: [] },
    // A run of only some commands says nothing against a promise, unless one of them failed.
    evidence: evidence.filter(
      ({ receipt }) =>
        receipt.outcome !== "passed" || receipt.commands.every(({ outcome }) => outcome !== "not_required"),
    ),
    unknowns: checks.length < Math.max(1, criteria.length) ? [id] : [],
    now: Date.now(),
    remedies: { check: "skein promise check" },
  });
  const unchecked = {
    status: "pending",
    code: "unknown_input",
    reason: "no recipe checks it",
    basis: [],
  } as const;
  return {
    ...{ id, version, digest, commitment, steward: steward!, status },
    criteria: criteria.map((criterion) => {
      const { status, code, reason, basis } =
        requirements.find(({ name }) => name === nameOf(criterion)) ?? unchecked;
      return { ...criterion, status, code, reason, basis: [...basis] };
    }),
  };
}
