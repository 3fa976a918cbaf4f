import { finishSession } from "../coordination/lifecycle.ts";
import { touchSession } from "../coordination/sessions.ts";
import type { OperationContext } from "../operation/operation.ts";
import { dismissSession, welcomeSession } from "../work/session-edges.ts";
import type { Advice } from "./adapter.ts";
import type { Place } from "./place.ts";
import { noteOrDefer, presenceAt, type Visit } from "./visit.ts";

/** The start of a session brings a briefing, and its end pauses its work. */
export async function handleSession(isStart: boolean, place: Place, visit: Visit): Promise<Advice> {
  const { actor, host } = visit;
  const context: OperationContext = { ...place, actor, cwd: host.cwd, env: host.env };
  const presence = presenceAt(place, visit);
  if (isStart) {
    await place.store.state.transact((tx) => touchSession(tx, presence));
    return noteOrDefer(place.store, visit, await welcomeSession(context));
  }
  await finishSession(place.store, presence);
  await dismissSession(context);
  return {};
}
