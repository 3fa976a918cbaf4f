import { plainLines } from "../base/text.ts";
import { finishSession } from "../coordination/lifecycle.ts";
import { touchSession } from "../coordination/sessions.ts";
import { dismissSession, welcomeSession } from "../work/session-edges.ts";
import type { Advice } from "./adapter.ts";
import type { Place } from "./place.ts";
import { contextAt, noteOrDefer, presenceAt, type Visit } from "./visit.ts";

/** The start of a session brings a briefing, and its end pauses its work. */
export async function handleSession(isStart: boolean, place: Place, visit: Visit): Promise<Advice> {
  const context = contextAt(place, visit);
  const presence = await presenceAt(place, visit);
  // Work is the hub's to keep, and one wait for a hub that is down is enough.
  const { team } = presence;
  if (isStart) {
    await place.store.state.transact((tx) => touchSession(tx, presence));
    await team?.share();
    const briefing = team?.failure ? undefined : await welcomeSession(context);
    return noteOrDefer(place.store, visit, briefing && plainLines(briefing).join("\n"));
  }
  await finishSession(place.store, presence);
  if (!team?.failure) await dismissSession(context);
  return {};
}
