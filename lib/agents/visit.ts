import { SECOND } from "../base/units.ts";
import type { Delivery } from "../coordination/deliveries.ts";
import { type Mailbox, notify } from "../coordination/notices.ts";
import type { Presence } from "../coordination/sessions.ts";
import type { ActorId } from "../operation/actor.ts";
import type { Store } from "../store/store.ts";
import type { Advice } from "./adapter.ts";
import type { HookHost, Place } from "./place.ts";

/** How long a hook waits for another process before it lets the agent go on. */
export const HOOK_DEADLINE_MS = 3 * SECOND;
/** The edges of a turn may have to wait for another agent's snapshot. */
export const TURN_DEADLINE_MS = 10 * SECOND;

/** One call of the hook. */
export interface Visit {
  actor: ActorId;
  host: HookHost;
  delivery: Delivery;
  mailbox: Mailbox;
  canCarryNote: boolean;
}

export function presenceAt({ store, checkout }: Place, { actor, mailbox }: Visit): Presence {
  return { actor, checkout, settings: store.settings, onNotices: mailbox.listener(store, actor) };
}

/** A note that the client would drop from this reply waits for the next that it takes. */
export async function noteOrDefer(store: Store, visit: Visit, note: string | undefined): Promise<Advice> {
  if (!note || visit.canCarryNote) return { note };
  await store.state.transact(async (tx) => {
    for (const line of note.split("\n")) await notify(tx, visit.actor, line.replace(/^Skein: /, ""));
  });
  return {};
}
