import { decodeName, encodeName } from "../../../objects-format/name.ts";
import { asBuffer } from "../../base/bytes.ts";
import {
  type BackendView,
  type Bounds,
  type Changes,
  isEphemeral,
  type RawEvent,
  type RawEventPage,
} from "../state/backend.ts";
import type { DatabaseBackend } from "./database.ts";
import { GroupCommit } from "./group-commit.ts";
import { beginExclusive, type Connections, type Query } from "./postgres-connections.ts";
import type { Wakers } from "./wakers.ts";

export const EVENT_CHANNEL = "skein";
const MOST_ROWS_KEPT = 16;
const NOW = "SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::float8";
const READ_CURSOR = "SELECT cursor FROM skein_spaces WHERE id = $1";
const SNAPSHOT = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${NOW}`;

/** One space's State in PostgreSQL. Writers of all hubs take turns under its lock, so cursors follow commit order. */
export class PostgresBackend implements DatabaseBackend {
  readonly #connections: Connections;
  readonly #space: number;
  readonly #listen: () => Promise<Wakers>;
  readonly #updates = new GroupCommit((decide) => this.#commit(decide));

  constructor(connections: Connections, space: number, listen: () => Promise<Wakers>) {
    this.#connections = connections;
    this.#space = space;
    this.#listen = listen;
  }

  view<Result>(read: (view: BackendView) => Promise<Result>): Promise<Result> {
    return this.#connections.transaction(SNAPSHOT, (query, [now]) => read(this.#view(query, Number(now))));
  }

  viewAtCursor<Result>(read: (view: BackendView, cursor: number) => Promise<Result>): Promise<Result> {
    return this.#connections.transaction(SNAPSHOT, async (query, [now]) =>
      read(this.#view(query, Number(now)), Number(await query(READ_CURSOR, [this.#space]))),
    );
  }

  async loadEvents(events: readonly RawEvent[], last: number): Promise<void> {
    const columns = [
      events.map(({ cursor }) => cursor),
      events.map(({ time }) => time),
      events.map(({ bytes }) => asBuffer(bytes)),
    ];
    await this.#connections.transaction(beginExclusive(this.#space), (query) =>
      query(LOAD_EVENTS, [this.#space, last, ...columns]),
    );
  }

  async dropEvents(time: number): Promise<number> {
    return Number(await this.#connections.query(DROP_EVENTS, [this.#space, time]));
  }

  update<Result>(decide: (view: BackendView) => Promise<[Result, Changes]>): Promise<Result> {
    return this.#updates.update(decide);
  }

  async events(after: number, limit: number): Promise<RawEventPage> {
    const last = await this.cursor();
    const rows = await this.#connections.query<[string, string, Buffer]>(
      "SELECT cursor, time, bytes FROM skein_events WHERE space = $1 AND cursor > $2 ORDER BY cursor LIMIT $3",
      [this.#space, after, sqlLimit(limit)],
    );
    const events = rows.map(([cursor, time, bytes]) => ({
      cursor: Number(cursor),
      time: Number(time),
      bytes,
    }));
    return { events, gap: limit > 0 && after < last && events[0]?.cursor !== after + 1 };
  }

  async cursor(): Promise<number> {
    return Number(await this.#connections.query(READ_CURSOR, [this.#space]));
  }

  async wake(cursor: number): Promise<void> {
    const next = (await this.#listen()).next();
    if (cursor >= (await this.cursor())) await next;
  }

  close(): Promise<void> {
    return this.#updates.settled();
  }

  /** Nothing changes under a view, and rules read one key many times, so each question makes one round trip. */
  #view(query: Query, now: number): BackendView {
    const space = this.#space;
    const values = new Map<string, Uint8Array | undefined>();
    const ranges = new Map<string, [string, Uint8Array][]>();
    return {
      now,
      async get(key) {
        const text = `SELECT value FROM ${tableOf(key)} WHERE space = $1 AND key = $2`;
        if (!values.has(key)) values.set(key, (await query<[Buffer]>(text, [space, bytesOf(key)]))[0]?.[0]);
        return values.get(key);
      },
      async range(bounds: Bounds) {
        const { start, end, reverse, limit } = bounds;
        const name = JSON.stringify(bounds);
        if (ranges.has(name)) return ranges.get(name)!;
        const text = `SELECT key, value FROM ${tableOf(start)} WHERE space = $1 AND key >= $3
          ${end === undefined ? "" : "AND key < $4"} ORDER BY key ${reverse ? "DESC" : ""} LIMIT $2`;
        const edges = (end === undefined ? [start] : [start, end]).map(bytesOf);
        const found = await query<[Buffer, Buffer]>(text, [space, sqlLimit(limit), ...edges]);
        const rows = found.map(([key, value]): [string, Uint8Array] => [decodeName(key), value]);
        // A backup pages through everything in one view, which must not all stay in memory.
        if (rows.length <= MOST_ROWS_KEPT) ranges.set(name, rows);
        return rows;
      },
    };
  }

  #commit(decide: (view: BackendView) => Promise<Changes>): Promise<void> {
    return this.#connections.transaction(`${beginExclusive(this.#space)}; ${NOW}`, async (query, [row]) => {
      const now = Number(row);
      const { writes, events } = await decide(this.#view(query, now));
      for (const table of ["skein_keys", "skein_live"]) {
        const own = [...writes].filter(([key]) => tableOf(key) === table);
        if (own.length === 0) continue;
        const columns = [own.map(([key]) => bytesOf(key)), own.map(([, value]) => value && asBuffer(value))];
        await query(writeKeys(table), [this.#space, ...columns]);
      }
      if (events.length > 0) await query(APPEND_EVENTS, [this.#space, now, events.map(asBuffer)]);
    });
  }
}

function writeKeys(table: string): string {
  return `WITH given AS (SELECT * FROM unnest($2::bytea[], $3::bytea[]) AS given (key, value)),
    deleted AS (DELETE FROM ${table} WHERE space = $1 AND key = ANY (ARRAY(SELECT key FROM given WHERE value IS NULL)))
    INSERT INTO ${table} SELECT $1, key, value FROM given WHERE value IS NOT NULL
    ON CONFLICT (space, key) DO UPDATE SET value = excluded.value`;
}

const APPEND_EVENTS = `WITH
  moved AS (UPDATE skein_spaces SET cursor = cursor + cardinality($3::bytea[]) WHERE id = $1 RETURNING cursor),
  appended AS (
    INSERT INTO skein_events SELECT $1, moved.cursor - cardinality($3::bytea[]) + place, $2, bytes
    FROM moved, unnest($3::bytea[]) WITH ORDINALITY AS given (bytes, place))
  SELECT pg_notify('${EVENT_CHANNEL}', $1::integer::text)`;

const LOAD_EVENTS = `WITH moved AS (UPDATE skein_spaces SET cursor = $2 WHERE id = $1)
  INSERT INTO skein_events SELECT $1, * FROM unnest($3::bigint[], $4::bigint[], $5::bytea[])`;

const DROP_EVENTS = `WITH gone AS (
    DELETE FROM skein_events WHERE space = $1 AND cursor < coalesce(
      (SELECT cursor FROM skein_events WHERE space = $1 AND time >= $2 ORDER BY cursor LIMIT 1),
      (SELECT cursor + 1 FROM skein_spaces WHERE id = $1))
    RETURNING 1)
  SELECT count(*) FROM gone`;

function tableOf(key: string): string {
  return isEphemeral(key) ? "skein_live" : "skein_keys";
}

function bytesOf(key: string): Buffer {
  return asBuffer(encodeName(key));
}

function sqlLimit(limit: number): number | null {
  return Number.isFinite(limit) ? limit : null;
}
