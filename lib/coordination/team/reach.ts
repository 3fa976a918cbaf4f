// The way in to all that talks to a hub, none of which is loaded for a store that has none.
import { SECOND } from "../../base/units.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { hasHub } from "../../store/store.ts";
import { collectNotices } from "../notices.ts";
import { familyOf, type Presence, presenceOf } from "../sessions.ts";
import type { HubLink, Patience } from "./link.ts";

/** For a command whose caller has asked for the team's view, and so would rather wait than go without. */
export const INSISTENT: Patience = { waitMs: 5 * SECOND };

export async function linkOf(context: OperationContext, patience?: Patience): Promise<HubLink | undefined> {
  return hasHub(context.store) ? new (await import("./link.ts")).HubLink(context, patience) : undefined;
}

export async function presenceInTeam(context: OperationContext, patience?: Patience): Promise<Presence> {
  return { ...presenceOf(context), team: await linkOf(context, patience) };
}

/** After the hub has changed an actor's standing, or this store has. It covers subagents too. */
export async function shareSession(context: OperationContext, of = context.actor): Promise<void> {
  const { store, checkout, cwd, env } = context;
  if (!hasHub(store)) return;
  for (const { holder: actor } of await store.state.read((state) => familyOf(state, of)))
    await (await linkOf({ store, checkout, cwd, env, actor }))!.share();
}

/** The actor's notices, from this store and from its hub. */
export async function noticesFor(context: OperationContext): Promise<string[]> {
  const link = await linkOf(context);
  await link?.share();
  const fromHub = (await link?.notices()) ?? [];
  return [...(await collectNotices(context.store, context.actor)), ...fromHub];
}
