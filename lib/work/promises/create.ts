import { SkeinError } from "../../base/errors.ts";
import { isAgentShell } from "../../coordination/callers.ts";
import { writeContract } from "../../evidence/contract.ts";
import { type ActorId, isPerson } from "../../operation/actor.ts";
import type { Input } from "../../operation/fields.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { OPERATION_ID, once, type SharedContext, sharedOperation } from "../../operation/shared.ts";
import { nextInSequence } from "../../store/state/key-space.ts";
import { byState, savePromise } from "./rows.ts";
import { addTerms, cleanText, pinChecks, TERM_FIELDS } from "./terms.ts";
import { type PromiseView, viewPromise } from "./views.ts";

const MOST_PROPOSALS = 256;

const FIELDS = {
  asked: {
    type: "string",
    positional: true,
    required: true,
    value: "REQUEST",
    help: "what was asked for, in the asker's words",
  },
  ...TERM_FIELDS,
  operationId: OPERATION_ID,
} as const;

function notAPerson(): SkeinError {
  return new SkeinError("refused", "only a person can make or change a promise", {
    hint: "an agent can use `skein promise propose` and `skein promise report`",
  });
}

export function requirePerson(actor: ActorId): void {
  if (!isPerson(actor)) throw notAPerson();
}

/** An agent's shell is no person's, whatever session it names or lacks. */
export function refuseAgentShell({ env }: OperationContext): void {
  if (isAgentShell(env)) throw notAPerson();
}

export const createPromise = sharedOperation({
  name: "promise create",
  summary: "Make a promise, with yourself as its steward",
  role: "contributor",
  input: FIELDS,
  async prepare(context, input) {
    refuseAgentShell(context);
    return pinChecks(context, input);
  },
  async decide(context, input) {
    requirePerson(context.actor);
    return begin(context, input, context.actor);
  },
});

export const proposePromise = sharedOperation({
  name: "promise propose",
  summary: "Propose a lasting promise, for a person to adopt",
  role: "contributor",
  input: FIELDS,
  prepare: pinChecks,
  decide: (context, input) => begin(context, input, undefined),
});

async function begin(
  { store: { objects, state }, actor }: SharedContext,
  { operationId, ...given }: Input<typeof FIELDS>,
  steward: ActorId | undefined,
): Promise<PromiseView> {
  const kind = steward ? "create" : "propose";
  const terms = { ...(await addTerms(objects, {}, given)), steward };
  const request = await cleanText("request", given.asked);
  const contract = await writeContract(objects, request, terms, { author: actor, time: Date.now() });
  const row = await state.transact(
    async (tx) => {
      if (
        !steward &&
        (await byState.list(tx, ["proposed"], { limit: MOST_PROPOSALS })).length === MOST_PROPOSALS
      ) {
        throw new SkeinError("limit", `${MOST_PROPOSALS} proposals are waiting already`, {
          hint: "have a person adopt or retire some: `skein promise list --state proposed`",
        });
      }
      const number = await nextInSequence(tx, "promise");
      const row = { number, state: steward ? "active" : "proposed", contract, paths: terms.paths! } as const;
      await savePromise(tx, row, { kind, actor });
      return row;
    },
    once(operationId, [`promise ${kind}`, actor, { ...given, pin: undefined }]),
  );
  return viewPromise(objects, row);
}
