import { resolve } from "node:path";
import { announceIntent } from "../coordination/intent.ts";
import { finishTurn, startTurn } from "../coordination/lifecycle.ts";
import { noteText } from "../coordination/messages.ts";
import { pathInCheckout, resolveLinks } from "../source/checkout.ts";
import type { Advice, Happening } from "./adapter.ts";
import type { Place } from "./place.ts";
import { presenceAt, type Visit } from "./visit.ts";

type Edge = Extract<Happening, { type: "turn-start" | "turn-end" }>;

/** The start or end of a turn. */
export async function handleTurn(event: Edge, place: Place, visit: Visit): Promise<Advice> {
  const { store, checkout } = place;
  const presence = await presenceAt(place, visit);
  if (event.type === "turn-end") {
    await finishTurn(store, presence, event.wasPromptedByHook);
    visit.host.onTurnEnd?.(store);
  } else {
    await startTurn(store, presence, event.prompt, visit.host.parent);
    const paths = event.intent?.flatMap(
      (path) => pathInCheckout(checkout, resolveLinks(resolve(visit.host.cwd, path))) ?? [],
    );
    if (paths) return { note: noteText((await announceIntent(store, presence, undefined, paths)).overlaps) };
  }
  return {};
}
