import type { Link } from "../../../objects-format/cbor.ts";
import { sharedOperation } from "../../operation/shared.ts";
import type { StateReader } from "../../store/state/transaction.ts";
import { lastEventNumber } from "../events.ts";
import { cleanText, writeNote } from "../notes.ts";
import { isoTime, type Said, type Viewer } from "../views.ts";

const KEY = "work/narrative";

interface Stored {
  note: Link;
  time: number;
  through: number;
}

/** Someone's prose about how things stand. */
export interface Narrative extends Said {
  time: string;
  eventsSince: number;
}

export const summarizeWork = sharedOperation({
  name: "work summarize",
  summary: "Submit a prose summary, which briefings then show as yours",
  role: "contributor",
  input: {
    summary: { type: "string", positional: true, required: true, value: "TEXT", help: "how things stand" },
  },
  async decide(context, { summary }): Promise<{ through: number }> {
    const note = (await writeNote(context, { summary: await cleanText("summary", summary) }))!;
    return context.store.state.transact(async (tx) => {
      const through = await lastEventNumber(tx);
      tx.put(KEY, { note, time: tx.now, through } satisfies Stored);
      return { through };
    });
  },
});

type Found = (Stored & { eventsSince: number }) | undefined;

export async function narrativeOf(state: StateReader): Promise<Found> {
  const stored = await state.get<Stored>(KEY);
  return stored && { ...stored, eventsSince: (await lastEventNumber(state)) - stored.through };
}

export async function viewNarrative(viewer: Viewer, found: Found): Promise<Narrative | undefined> {
  return (
    found && {
      ...(await viewer.said(found.note, "summary"))!,
      time: isoTime(found.time),
      eventsSince: found.eventsSince,
    }
  );
}
