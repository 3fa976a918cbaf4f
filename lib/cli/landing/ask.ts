// The only place where a person's confirmation comes from: a question answered on a terminal.
import { SkeinError } from "../../base/errors.ts";
import { isAgentShell } from "../../coordination/callers.ts";
import { isPerson } from "../../operation/actor.ts";
import type { OperationContext } from "../../operation/operation.ts";
import type { CommandContext } from "../command.ts";
import { confirm } from "../input.ts";

export type Face = Omit<CommandContext, "options">;

/** What is asked about goes to standard output, so that must be the terminal too. */
export function canAsk({ out, actor, env }: Face): boolean {
  const isAtTerminal = out.isTerminal && process.getBuiltinModule("node:tty").isatty(0);
  return isAtTerminal && !out.isJson && isPerson(actor) && !isAgentShell(env);
}

/** The context for the one call that the person has agreed to. */
export function confirmed(context: Face, question: string): OperationContext {
  if (!confirm(question, context.out))
    throw new SkeinError("refused", "nothing was changed, since the answer was not yes");
  return Object.create(context, { isConfirmed: { value: true } });
}
