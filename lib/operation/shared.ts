import { SkeinError } from "../base/errors.ts";
import type { OperationId } from "../store/state/state.ts";
import { hasHub, type Store } from "../store/store.ts";
import type { ActorId } from "./actor.ts";
import type { Field, Fields, Input } from "./fields.ts";
import type { Operation, OperationContext, Role } from "./operation.ts";

/** All that a rule may use: no checkout, environment or directory, so that it runs wherever the store is. */
export interface SharedContext {
  store: Store;
  actor: ActorId;
  isConfirmed?: OperationContext["isConfirmed"];
  /** What a hub has established about the caller. Absent on one machine, where the caller has every role. */
  grant?: Grant | undefined;
}

export interface Grant {
  member: string;
  role: Role;
}

interface SharedSteps<Declared extends Fields, Decided, Result> {
  /** On the caller's machine: fills in inputs from the checkout, and stores the objects that they name. */
  prepare?(context: OperationContext, input: Input<Declared>): Promise<Partial<Input<Declared>>>;
  /** Reads only objects that State or the input names. */
  decide(context: SharedContext, input: Input<Declared>): Promise<Decided>;
  /** On the caller's machine: acts on the decision. Reads only objects that it names. */
  apply?(context: OperationContext, decided: Decided, input: Input<Declared>): Promise<Result>;
}

/** An operation on what a team shares. */
export type SharedOperation<
  Declared extends Fields = Fields,
  Decided = unknown,
  Result = Decided,
> = Operation<Declared, Result> & SharedSteps<Declared, Decided, Result>;

export function sharedOperation<const Declared extends Fields, Decided, Result = Decided>(
  declaration: Omit<SharedOperation<Declared, Decided, Result>, "run">,
): SharedOperation<Declared, Decided, Result> {
  const { prepare, decide, apply } = declaration;
  return {
    ...declaration,
    async run(context, given) {
      const input = { ...given, ...(await prepare?.(context, given)) };
      const decided = hasHub(context.store)
        ? await (await import("./hub/call.ts")).decideAtHub<Decided>(context, declaration, input)
        : await decide(context, input);
      return apply ? apply(context, decided, input) : (decided as unknown as Result);
    },
  };
}

export const OPERATION_ID = {
  type: "string",
  value: "ID",
  help: "make a repeat of this call return the first result",
} as const satisfies Field;

/** For `transact`. `input` names the operation and holds what the caller chose, not what was filled in for them. */
export function once(id: string | undefined, input: unknown): OperationId | undefined {
  if (id === undefined) return undefined;
  if (!/^[\w.:@/+-]{1,200}$/.test(id))
    throw new SkeinError("usage", "an operation id has 1 to 200 letters, digits and marks of .:@/+-_");
  return { id, input };
}
