import { encodeValue } from "./cbor.ts";
import { FormatError } from "./format-error.ts";
import { compareBytes } from "./name.ts";
import { ID_BYTES, type Sha256 } from "./object.ts";
import { decodeUntrusted } from "./record.ts";

/** One transaction. It takes one cursor for each event, or one if it has none. */
export interface JournalCommit {
  /** The digest of the commit before it; zeros for the first. */
  previous: Uint8Array;
  cursor: number;
  time: number;
  /** Each value is CBOR; null deletes the key. */
  writes: [key: string, value: Uint8Array | null][];
  events: Uint8Array[];
}

export interface JournalFrame {
  commit: JournalCommit;
  digest: Uint8Array;
  length: number;
}

// The body's length, then its complement, so that a damaged length is not taken for a cut-off frame.
const HEAD_BYTES = 8;

export function encodeFrame(commit: JournalCommit, hash: Sha256): { bytes: Uint8Array; digest: Uint8Array } {
  const body = encodeValue(commit);
  const digest = hash(body);
  const bytes = new Uint8Array(HEAD_BYTES + body.length + ID_BYTES);
  const view = new DataView(bytes.buffer);
  view.setUint32(0, body.length);
  view.setInt32(4, ~body.length);
  bytes.set(body, HEAD_BYTES);
  bytes.set(digest, HEAD_BYTES + body.length);
  return { bytes, digest };
}

/** Undefined unless a whole frame begins at `start`. Its digest is not checked. */
export function frameEnd(bytes: Uint8Array, start: number): number | undefined {
  if (start + HEAD_BYTES > bytes.length) return undefined;
  const view = new DataView(bytes.buffer, bytes.byteOffset + start, HEAD_BYTES);
  const end = start + HEAD_BYTES + view.getUint32(0) + ID_BYTES;
  return view.getInt32(0) === ~view.getInt32(4) && end <= bytes.length ? end : undefined;
}

/** Undefined unless a whole frame with the right digest begins at `start`. */
export function decodeFrame(bytes: Uint8Array, start: number, hash: Sha256): JournalFrame | undefined {
  const end = frameEnd(bytes, start);
  if (end === undefined) return undefined;
  const body = bytes.subarray(start + HEAD_BYTES, end - ID_BYTES);
  const digest = bytes.subarray(end - ID_BYTES, end);
  if (compareBytes(hash(body), digest) !== 0) return undefined;
  return { commit: decodeCommit(body), digest, length: end - start };
}

function decodeCommit(body: Uint8Array): JournalCommit {
  const commit = (decodeUntrusted(body) ?? {}) as JournalCommit;
  const isBytes = (value: unknown): boolean => value instanceof Uint8Array;
  const isWrite = (write: unknown): boolean =>
    Array.isArray(write) && typeof write[0] === "string" && (write[1] === null || isBytes(write[1]));
  const { previous, cursor, time, writes, events } = commit;
  const hasLists =
    Array.isArray(writes) && writes.every(isWrite) && Array.isArray(events) && events.every(isBytes);
  if (!hasLists || !isBytes(previous) || !Number.isSafeInteger(cursor) || !Number.isSafeInteger(time))
    throw new FormatError("the frame does not hold a commit");
  return commit;
}

const SECTOR_BYTES = 512;

/**
 * Tells what a crash can leave of a last frame, which is a part of it or sectors of zeros, from a whole frame
 * that was altered afterwards. `tail` runs from the frame, at `offset` in its file, to the end of the file.
 */
export function isTornFrame(tail: Uint8Array, offset: number): boolean {
  if (tail.length < HEAD_BYTES + ID_BYTES) return true;
  const view = new DataView(tail.buffer, tail.byteOffset, HEAD_BYTES);
  const bodyLength = tail.length - HEAD_BYTES - ID_BYTES;
  if (view.getInt32(0) !== bodyLength && ~view.getInt32(4) !== bodyLength) return true;
  for (let start = 0; start < tail.length; ) {
    const end = start + SECTOR_BYTES - ((offset + start) % SECTOR_BYTES);
    // A length begins with zeros of its own.
    if (end >= 4 && tail.subarray(start, end).every((byte) => byte === 0)) return true;
    start = end;
  }
  return false;
}
