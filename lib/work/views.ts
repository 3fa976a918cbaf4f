import type { Link } from "../../objects-format/cbor.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import type { ActorId } from "../operation/actor.ts";
import type { ObjectReader } from "../store/objects/object-store.ts";
import type { Settings } from "../store/settings.ts";
import type { Row } from "../store/state/key-space.ts";
import type { StateReader } from "../store/state/transaction.ts";
import { type Seen, see } from "./claims.ts";
import type { EventKind, WorkEvent } from "./events.ts";
import { type Member, nameOfWork, stateOf, type Work, type WorkState } from "./items.ts";
import { type Note, noteRecords } from "./notes.ts";

/** Someone's words, and whose. */
export interface Said {
  text: string;
  by: ActorId;
}

export interface WorkView extends Pick<Work, "key" | "issue" | "outcome"> {
  id: string;
  title: string;
  createdBy: ActorId;
  state: WorkState;
  lead?: ActorId | undefined;
  claim?: "active" | "stale" | undefined;
  fence?: number | undefined;
  lastSeen?: string | undefined;
  helpers?: Pick<Member, "actor" | "role">[] | undefined;
  summary?: Said | undefined;
  next?: Said | undefined;
  blocker?: Said | undefined;
  paths?: string[] | undefined;
  dependsOn?: string[] | undefined;
  waitingOn?: string[] | undefined;
  checkout?: string | undefined;
  branch?: string | undefined;
  /** At the last checkpoint: how many files had changed, and the snapshot. */
  files?: number | undefined;
  snapshot?: string | undefined;
  updated: string;
}

export interface EventView extends Omit<Note, "by"> {
  number: number;
  work: string;
  kind: EventKind;
  actor: ActorId;
  time: string;
  from?: ActorId | undefined;
  files?: number | undefined;
  snapshot?: string | undefined;
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

export async function seeAll(state: StateReader, settings: Settings, all: readonly Work[]): Promise<Seen[]> {
  const seen: Seen[] = [];
  for (const work of all) seen.push(await see(state, settings, work));
  return seen;
}

/** Lists are left out when empty, since agents pay for each word. */
function unlessEmpty<Item>(list: Item[]): Item[] | undefined {
  return list.length > 0 ? list : undefined;
}

/** Puts the words back into work and its events, reading each note once. */
export class Viewer {
  readonly #objects: ObjectReader;
  readonly #notes = new Map<ObjectId, Promise<Note>>();

  constructor(objects: ObjectReader) {
    this.#objects = objects;
  }

  async work({ work, standing }: Seen): Promise<WorkView> {
    const { title, by } = await this.#note(work.title);
    const place = work.stints.at(-1) ?? work.files;
    const helpers = work.members.filter(({ role }) => role === "helper" || role === "reviewer");
    return {
      id: nameOfWork(work.id),
      title: title!,
      createdBy: by,
      key: work.key,
      issue: work.issue,
      state: stateOf(work),
      outcome: work.outcome,
      lead: standing?.lead,
      claim: standing && (standing.isStale ? "stale" : "active"),
      fence: standing?.fence,
      lastSeen: standing && isoTime(standing.lastSeen),
      helpers: unlessEmpty(helpers.map(({ actor, role }) => ({ actor, role }))),
      summary: await this.said(work.summary, "summary"),
      next: await this.said(work.next, "next"),
      blocker: await this.said(work.blocker, "summary"),
      paths: unlessEmpty(work.paths),
      dependsOn: unlessEmpty(work.dependsOn.map(nameOfWork)),
      waitingOn: unlessEmpty(work.waitingOn.map(nameOfWork)),
      checkout: place?.checkout,
      branch: place?.branch,
      files: work.files?.count,
      snapshot: work.files?.snapshot,
      updated: isoTime(work.updated),
    };
  }

  all(seen: readonly Seen[]): Promise<WorkView[]> {
    return Promise.all(seen.map((each) => this.work(each)));
  }

  events(rows: readonly Row<WorkEvent>[]): Promise<EventView[]> {
    return Promise.all(
      rows.map(async ({ parts, value: { work, kind, actor, time, note, files, from } }) => {
        const { title, summary, next, refs } = note ? await this.#note(note) : ({} as Note);
        const facts = {
          number: Number(parts[0]),
          work: nameOfWork(work),
          kind,
          actor,
          time: isoTime(time),
          from,
        };
        return { ...facts, title, summary, next, refs, files: files?.count, snapshot: files?.snapshot };
      }),
    );
  }

  async said(link: Link | undefined, field: "summary" | "next"): Promise<Said | undefined> {
    const note = link && (await this.#note(link));
    return note && { text: note[field]!, by: note.by };
  }

  #note({ id }: Link): Promise<Note> {
    if (!this.#notes.has(id)) this.#notes.set(id, noteRecords.read(this.#objects, id));
    return this.#notes.get(id)!;
  }
}
