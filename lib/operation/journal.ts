import { type Journal, PAGE_EVENTS } from "../store/state/read-events.ts";
import type { OperationContext } from "./operation.ts";
import { sharedOperation } from "./shared.ts";

export const readJournal = sharedOperation({
  name: "journal read",
  summary: "Read a page of the journal, and its last cursor",
  role: "reader",
  input: {
    after: { type: "integer", default: 0, help: "begin after this cursor" },
    limit: { type: "integer", default: PAGE_EVENTS, help: `at most this many events, up to ${PAGE_EVENTS}` },
    wait: { type: "boolean", help: "if there is none, first wait a moment for one" },
  },
  async decide({ store: { state } }, { after, limit, wait }) {
    if (wait) await state.backend.wake(after);
    return { last: await state.cursor(), ...(await state.events(after, Math.min(limit, PAGE_EVENTS))) };
  },
});

export function journalAtHub(context: OperationContext): Journal {
  const read = (after: number, limit: number, wait = false): ReturnType<typeof readJournal.run> =>
    readJournal.run(context, { after, limit, wait });
  return {
    cursor: async () => (await read(0, 0)).last,
    events: read as Journal["events"],
    backend: { wake: async (after) => void (await read(after, 0, true)) },
  };
}
