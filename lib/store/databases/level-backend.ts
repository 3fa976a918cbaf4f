import type { BatchOperation, ClassicLevel, Snapshot } from "classic-level";
import { BTreeEx } from "sorted-btree/extended/index.js";
import { decodeValue, encodeValue } from "../../../objects-format/cbor.ts";
import { compareNames, decodeName, encodeName } from "../../../objects-format/name.ts";
import { LAST_EPHEMERAL_FENCE } from "../lease.ts";
import {
  type BackendView,
  type Bounds,
  type Changes,
  isEphemeral,
  type RawEventPage,
  type StateBackend,
} from "../state/backend.ts";
import { GroupCommit } from "./group-commit.ts";
import { Wakers } from "./wakers.ts";

export type Level = ClassicLevel<Uint8Array, Uint8Array>;
type LiveKeys = BTreeEx<string, Uint8Array>;

/** The letter after a space's name in each of its keys. */
const Section = { durable: "d", live: "l", events: "e", cursor: "c" } as const;
type Section = (typeof Section)[keyof typeof Section];

/** One space's State in a LevelDB that this process alone has open. Ephemeral keys are read from memory. */
export class LevelBackend implements StateBackend {
  readonly #level: Level;
  readonly #space: string;
  readonly #wakers = new Wakers();
  readonly #updates = new GroupCommit((decide) => this.#commit(decide));
  #live: LiveKeys = new BTreeEx<string, Uint8Array>(undefined, compareNames);
  #cursor = 0;

  private constructor(level: Level, space: string) {
    this.#level = level;
    this.#space = space;
  }

  static async open(level: Level, space: string): Promise<LevelBackend> {
    const backend = new LevelBackend(level, space);
    const all = { start: "", end: undefined, reverse: false, limit: Number.POSITIVE_INFINITY };
    backend.#live.setPairs(await backend.#range(Section.live, all));
    // A power cut may have taken the last unsynced writes, so fences begin a new epoch.
    backend.#live.delete(LAST_EPHEMERAL_FENCE);
    const cursor = await level.get(backend.#key(Section.cursor, ""));
    backend.#cursor = cursor ? decodeValue(cursor) : 0;
    return backend;
  }

  async view<Result>(read: (view: BackendView) => Promise<Result>): Promise<Result> {
    let snapshot: Snapshot | undefined;
    try {
      return await read(
        this.#view(() => {
          snapshot ??= this.#level.snapshot();
          return snapshot;
        }),
      );
    } finally {
      await snapshot?.close();
    }
  }

  update<Result>(decide: (view: BackendView) => Promise<[Result, Changes]>): Promise<Result> {
    return this.#updates.update(decide);
  }

  async events(after: number, limit: number): Promise<RawEventPage> {
    const last = this.#cursor;
    const bounds = { start: eventKey(after + 1), end: eventKey(last + 1), reverse: false, limit };
    const events = (await this.#range(Section.events, bounds)).map(([key, value]) => {
      const [time, bytes] = decodeValue<[number, Uint8Array]>(value);
      return { cursor: Number(key), time, bytes };
    });
    return { events, gap: limit > 0 && after < last && events[0]?.cursor !== after + 1 };
  }

  async cursor(): Promise<number> {
    return this.#cursor;
  }

  async wake(cursor: number): Promise<void> {
    if (cursor >= this.#cursor) await this.#wakers.next();
  }

  async close(): Promise<void> {
    await this.#updates.settled();
    this.#wakers.wakeAll();
  }

  #view(snapshot: () => Snapshot | undefined): BackendView {
    const live = this.#live;
    return {
      now: Date.now(),
      get: async (key) =>
        isEphemeral(key)
          ? live.get(key)
          : this.#level.getSync(this.#key(Section.durable, key), { snapshot: snapshot() }),
      range: async (bounds) =>
        isEphemeral(bounds.start)
          ? liveRange(live, bounds)
          : this.#range(Section.durable, bounds, snapshot()),
    };
  }

  async #commit(decide: (view: BackendView) => Promise<Changes>): Promise<void> {
    const view = this.#view(() => undefined);
    const { writes, events } = await decide(view);
    const live = this.#live.clone();
    const batch: BatchOperation<Level, Uint8Array, Uint8Array>[] = [];
    const write = (section: Section, name: string, value: Uint8Array | null): void => {
      const key = this.#key(section, name);
      batch.push(value ? { type: "put", key, value } : { type: "del", key });
    };

    let sync = events.length > 0;
    for (const [key, value] of writes) {
      write(isEphemeral(key) ? Section.live : Section.durable, key, value);
      if (!isEphemeral(key)) sync = true;
      else if (value) live.set(key, new Uint8Array(value));
      else live.delete(key);
    }
    let cursor = this.#cursor;
    for (const bytes of events) write(Section.events, eventKey(++cursor), encodeValue([view.now, bytes]));
    if (events.length > 0) write(Section.cursor, "", encodeValue(cursor));

    if (batch.length > 0) await this.#level.batch(batch, { sync });
    this.#live = live;
    this.#cursor = cursor;
    if (events.length > 0) this.#wakers.wakeAll();
  }

  async #range(section: Section, bounds: Bounds, snapshot?: Snapshot): Promise<[string, Uint8Array][]> {
    const { start, end, reverse, limit } = bounds;
    const pastSection = String.fromCharCode(section.charCodeAt(0) + 1);
    const lt = end === undefined ? this.#key(pastSection, "") : this.#key(section, end);
    const rows = await this.#level
      .iterator({ gte: this.#key(section, start), lt, reverse, limit, snapshot })
      .all();
    return rows.map(([key, value]) => [decodeName(key.subarray(this.#space.length + 2)), value]);
  }

  #key(section: string, key: string): Uint8Array {
    const whole = `${this.#space}/${section}${key}`;
    return whole.isWellFormed() ? Buffer.from(whole) : encodeName(whole);
  }
}

function eventKey(cursor: number): string {
  return String(cursor).padStart(16, "0");
}

function liveRange(live: LiveKeys, { start, end, reverse, limit }: Bounds): [string, Uint8Array][] {
  const rows: [string, Uint8Array][] = [];
  for (const row of reverse ? live.entriesReversed(end, undefined, true) : live.entries(start)) {
    const isPast = reverse
      ? compareNames(row[0], start) < 0
      : end !== undefined && compareNames(row[0], end) >= 0;
    if (isPast || rows.length >= limit) break;
    rows.push(row);
  }
  return rows;
}
