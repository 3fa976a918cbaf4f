// What a back end provides: ordered bytes, a clock and atomic commits. Everything else about State
// (values, reading one's own writes, operation ids) is written once, above this.

/** Keys from `start` up to but not including `end`, in the order of their bytes. */
export interface Bounds {
  start: string;
  end: string | undefined;
  reverse: boolean;
  limit: number;
}

/** Decoding is most of what a read costs, so its result stays with the bytes. Values are never changed in place. */
export type ValueBytes = Uint8Array & { decoded?: unknown };

export interface BackendView {
  /** Milliseconds since 1970, fixed for the life of the view. */
  readonly now: number;
  get(key: string): Promise<Uint8Array | undefined>;
  range(bounds: Bounds): Promise<[key: string, value: Uint8Array][]>;
}

export interface Changes {
  /** Null deletes the key. */
  writes: Map<string, Uint8Array | null>;
  events: Uint8Array[];
}

export interface RawEvent {
  cursor: number;
  time: number;
  bytes: Uint8Array;
}

export interface RawEventPage {
  events: RawEvent[];
  /** True if compaction dropped events that the reader has not seen. */
  gap: boolean;
}

/** A back end may call either function more than once, and keeps only the last call's outcome. */
export interface StateBackend {
  view<Result>(read: (view: BackendView) => Promise<Result>): Promise<Result>;
  update<Result>(decide: (view: BackendView) => Promise<[Result, Changes]>): Promise<Result>;
  events(after: number, limit: number): Promise<RawEventPage>;
  /** No event so far has a greater cursor, and every later one will. */
  cursor(): Promise<number>;
  /** Resolves soon after an event past `cursor` commits, in any process. It may also resolve for nothing. */
  wake(cursor: number): Promise<void>;
  close(): Promise<void>;
}

/** An ephemeral key is neither synced nor journaled; all of them may vanish together at any time. */
export function isEphemeral(key: string): boolean {
  return key.startsWith("live/");
}
