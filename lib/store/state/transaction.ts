import { decodeValue, encodeValue } from "../../../objects-format/cbor.ts";
import { compareNames } from "../../../objects-format/name.ts";
import type { BackendView, Bounds, Changes, ValueBytes } from "./backend.ts";
import { OverlayView } from "./overlay.ts";

export interface KeyRange {
  /** Ends in an ASCII character, and selects only durable or only ephemeral keys. */
  prefix: string;
  after?: string;
  before?: string;
  reverse?: boolean;
  limit?: number;
}

/** Ids and small facts, never free text. */
export interface EventFacts {
  type: string;
}

export interface StateReader {
  readonly now: number;
  get<Value>(key: string): Promise<Value | undefined>;
  range<Value>(range: KeyRange): Promise<[key: string, value: Value][]>;
}

/** Collects writes and events over a back end's view, and reads its own writes. */
export class Transaction implements StateReader {
  readonly now: number;
  readonly changes: Changes = { writes: new Map(), events: [] };
  readonly #view: BackendView;

  constructor(view: BackendView) {
    this.#view = new OverlayView(view, this.changes.writes);
    this.now = view.now;
  }

  async get<Value>(key: string): Promise<Value | undefined> {
    const bytes = await this.#view.get(key);
    return bytes ? decode<Value>(bytes) : undefined;
  }

  async range<Value>(range: KeyRange): Promise<[string, Value][]> {
    const rows = await this.#view.range(boundsOf(range));
    return rows.map(([key, bytes]) => [key, decode<Value>(bytes)]);
  }

  put(key: string, value: unknown): void {
    const bytes: ValueBytes = encodeValue(value);
    bytes.decoded = value;
    this.changes.writes.set(key, bytes);
  }

  delete(key: string): void {
    this.changes.writes.set(key, null);
  }

  emit<Facts extends EventFacts>(event: Facts): void {
    this.changes.events.push(encodeValue(event));
  }
}

function decode<Value>(bytes: ValueBytes): Value {
  bytes.decoded ??= decodeValue(bytes);
  return bytes.decoded as Value;
}

function boundsOf({
  prefix,
  after,
  before,
  reverse = false,
  limit = Number.POSITIVE_INFINITY,
}: KeyRange): Bounds {
  const last = prefix.length - 1;
  const pastPrefix =
    last < 0 ? undefined : prefix.slice(0, last) + String.fromCharCode(prefix.charCodeAt(last) + 1);
  const start = after !== undefined && compareNames(after, prefix) >= 0 ? `${after}\0` : prefix;
  const end =
    before !== undefined && (!pastPrefix || compareNames(before, pastPrefix) < 0) ? before : pastPrefix;
  return { start, end, reverse, limit };
}
