import { SkeinError } from "../../base/errors.ts";
import type { EventPage, State } from "./state.ts";
import type { EventFacts } from "./transaction.ts";

export const PAGE_EVENTS = 2000;

export interface EventQuery {
  after: number;
  limit?: number | undefined;
  /** Empty for all. */
  types: readonly string[];
  follow: boolean;
}

export type Journal = Pick<State, "cursor" | "events"> & { backend: Pick<State["backend"], "wake"> };

/** The journal from a cursor, a page at a time. With `follow` it ends only at the limit. */
export async function* readEvents(state: Journal, query: EventQuery): AsyncGenerator<EventPage<EventFacts>> {
  let { after, limit = Number.POSITIVE_INFINITY } = query;
  while (limit > 0) {
    const last = await state.cursor();
    if (after > last) {
      throw new SkeinError("not_found", `the journal ends at cursor ${last}, before ${after}`, {
        hint: "the cursor is from another store, or this one was restored from a backup",
      });
    }
    const { events, gap } = await state.events(after, PAGE_EVENTS);
    const wanted = events.filter(({ type }) => query.types.length === 0 || query.types.includes(type));
    yield { events: wanted.slice(0, limit), gap };
    limit -= wanted.length;
    const isFull = events.length === PAGE_EVENTS;
    after = Math.max(events.at(-1)?.cursor ?? 0, isFull ? 0 : last);
    if (isFull) continue;
    if (!query.follow || limit <= 0) return;
    await state.backend.wake(after);
  }
}
