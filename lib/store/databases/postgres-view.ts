import { decodeName, encodeName } from "../../../objects-format/name.ts";
import { asBuffer } from "../../base/bytes.ts";
import { type BackendView, type Bounds, isEphemeral } from "../state/backend.ts";
import { Batches } from "./batches.ts";
import type { Query } from "./postgres-connections.ts";

type Rows = [key: string, value: Uint8Array][];

/** A backup pages through everything in one view, which must not all stay in memory. */
const MOST_ROWS_KEPT = 16;
/** Longer than any key. */
const PAST_ALL = Buffer.alloc(2700, 0xff);

/** A round trip costs far more than a row, so no question is asked twice, and those asked together go together. */
export class PostgresView implements BackendView {
  readonly now: number;
  readonly #query: Query;
  readonly #space: number;
  readonly #known = new Map<string, Rows>();
  /** By statement. */
  readonly #batches = new Map<string, Batches<Bounds, Rows>>();

  constructor(query: Query, space: number, now: number) {
    this.#query = query;
    this.#space = space;
    this.now = now;
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    return (await this.range({ start: key, end: `${key}\0`, reverse: false, limit: 1 }))[0]?.[1];
  }

  async range(bounds: Bounds): Promise<Rows> {
    const { start, end, reverse, limit } = bounds;
    const name = `${reverse} ${limit} ${end?.length} ${end}${start}`;
    const known = this.#known.get(name);
    if (known) return known;
    const statement = STATEMENTS[tableOf(start)][Number(reverse)]!;
    if (!this.#batches.has(statement))
      this.#batches.set(statement, new Batches((all) => this.#read(statement, all)));
    const rows = await this.#batches.get(statement)!.ask(bounds);
    if (rows.length <= MOST_ROWS_KEPT) this.#known.set(name, rows);
    return rows;
  }

  async #read(statement: string, all: Bounds[]): Promise<Rows[]> {
    const found = await this.#query<[number, Buffer, Buffer]>(statement, [
      this.#space,
      all.map(({ start }) => bytesOf(start)),
      all.map(({ end }) => (end === undefined ? PAST_ALL : bytesOf(end))),
      all.map(({ limit }) => sqlLimit(limit)),
    ]);
    const answers = all.map((): Rows => []);
    for (const [place, key, value] of found) answers[place - 1]!.push([decodeName(key), value]);
    return answers;
  }
}

function readRanges(table: string): string[] {
  return ["ASC", "DESC"].map(
    (order) => `SELECT place::integer, key, value
      FROM unnest($2::bytea[], $3::bytea[], $4::bigint[]) WITH ORDINALITY AS given (low, high, most, place),
      LATERAL (SELECT key, value FROM ${table} WHERE space = $1 AND key >= low AND key < high
        ORDER BY key ${order} LIMIT most) AS found
      ORDER BY place, key ${order}`,
  );
}

const STATEMENTS = { skein_live: readRanges("skein_live"), skein_keys: readRanges("skein_keys") };

export function tableOf(key: string): keyof typeof STATEMENTS {
  return isEphemeral(key) ? "skein_live" : "skein_keys";
}

export function bytesOf(key: string): Buffer {
  return asBuffer(encodeName(key));
}

export function sqlLimit(limit: number): number | null {
  return Number.isFinite(limit) ? limit : null;
}
