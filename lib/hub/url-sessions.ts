// Agents that have no Skein on their machine, and reach the hub by URL.
import { type ClientProcess, endSession } from "../coordination/sessions.ts";
import type { SharedContext } from "../operation/shared.ts";
import type { Bearer } from "../team/tokens.ts";
import { markPresence } from "../work/leaving.ts";

/** What such an agent's hooks and tools have in common is their token. */
export function clientOf({ token }: Bearer): ClientProcess {
  return { process: `token:${token.id}`, hasHooks: true };
}

export async function leave(context: SharedContext): Promise<void> {
  await context.store.state.transact((tx) => endSession(tx, context.actor));
  await markPresence.decide(context, { session: "ended", place: undefined });
}
