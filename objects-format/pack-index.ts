import { bytesToHex } from "@noble/hashes/utils.js";
import { FormatError } from "./format-error.ts";
import { compareBytes } from "./name.ts";
import { ID_BYTES, type ObjectId, type Sha256 } from "./object.ts";

export interface PackIndexEntry {
  id: ObjectId;
  offset: number;
  crc32: number;
}

/** Returns up to `length` bytes of the index, so that a lookup need not load all of it. */
export type ReadAt = (offset: number, length: number) => Uint8Array;

const SIGNATURE = 0xff744f63;
const FANOUT_AT = 8;
const IDS_AT = FANOUT_AT + 256 * 4;
const LARGE_OFFSET = 0x80000000;

/** Writes Git's version 2 pack index. Ids are as long as the pack's checksum. */
export function encodePackIndex(
  entries: PackIndexEntry[],
  packChecksum: Uint8Array,
  hash: Sha256,
): Uint8Array {
  const idBytes = packChecksum.length;
  const sorted = entries.toSorted((left, right) =>
    left.id < right.id ? -1 : left.id > right.id ? 1 : left.offset - right.offset,
  );
  const crcsAt = IDS_AT + sorted.length * idBytes;
  const offsetsAt = crcsAt + sorted.length * 4;
  const largeAt = offsetsAt + sorted.length * 4;
  const trailerAt = largeAt + sorted.filter(({ offset }) => offset >= LARGE_OFFSET).length * 8;
  const bytes = new Uint8Array(trailerAt + 2 * idBytes);
  const view = new DataView(bytes.buffer);
  view.setUint32(0, SIGNATURE);
  view.setUint32(4, 2);

  const counts = new Uint32Array(256);
  let largeCount = 0;
  sorted.forEach(({ id, offset, crc32 }, position) => {
    counts[wordOf(id, 0) >>> 24]!++;
    for (let word = 0; word < idBytes / 4; word++)
      view.setUint32(IDS_AT + position * idBytes + word * 4, wordOf(id, word));
    view.setUint32(crcsAt + position * 4, crc32);
    view.setUint32(offsetsAt + position * 4, offset < LARGE_OFFSET ? offset : LARGE_OFFSET + largeCount);
    if (offset >= LARGE_OFFSET) view.setBigUint64(largeAt + largeCount++ * 8, BigInt(offset));
  });
  for (let first = 0, total = 0; first < 256; first++) {
    total += counts[first]!;
    view.setUint32(FANOUT_AT + first * 4, total);
  }
  bytes.set(packChecksum, trailerAt);
  bytes.set(hash(bytes.subarray(0, trailerAt + idBytes)), trailerAt + idBytes);
  return bytes;
}

interface Bucket {
  ids: DataView;
  offsets: DataView;
}

/** Looks ids up in a version 2 pack index, reading only the part that shares their first byte. */
export class PackIndex {
  readonly count: number;
  readonly #readAt: ReadAt;
  readonly #size: number;
  readonly #head: DataView;
  readonly #buckets: Bucket[] = [];

  constructor(readAt: ReadAt, size: number) {
    this.#readAt = readAt;
    this.#size = size;
    this.#head = this.#view(0, IDS_AT);
    if (this.#head.getUint32(0) !== SIGNATURE || this.#head.getUint32(4) !== 2) {
      throw new FormatError("not a version 2 pack index");
    }
    this.count = this.#bucketStart(256);
    if (IDS_AT + this.count * (ID_BYTES + 8) + 2 * ID_BYTES > size)
      throw new FormatError("the pack index ends early");
    for (let first = 0; first < 256; first++) {
      if (this.#bucketStart(first) > this.#bucketStart(first + 1))
        throw new FormatError("the pack index's fan-out is out of order");
    }
  }

  offsetOf(id: ObjectId): number | undefined {
    const lead = wordOf(id, 0);
    const { ids, offsets } = this.#bucket(lead >>> 24);
    for (let row = lowerBound(ids, lead); row * ID_BYTES < ids.byteLength; row++) {
      let word = 0;
      while (word < ID_BYTES / 4 && ids.getUint32(row * ID_BYTES + word * 4) === wordOf(id, word)) word++;
      if (word === ID_BYTES / 4) return this.#widen(offsets.getUint32(row * 4));
      if (word === 0) break;
    }
    return undefined;
  }

  /** `prefix` has at least two hex digits. */
  idsWithPrefix(prefix: string): ObjectId[] {
    const [lowest, highest] = [wordOf(prefix.padEnd(8, "0"), 0), wordOf(prefix.padEnd(8, "f"), 0)];
    const { ids } = this.#bucket(lowest >>> 24);
    const found: ObjectId[] = [];
    for (let row = lowerBound(ids, lowest); row * ID_BYTES < ids.byteLength; row++) {
      if (ids.getUint32(row * ID_BYTES) > highest) break;
      found.push(idAt(ids, row));
    }
    return found.filter((id) => id.startsWith(prefix));
  }

  /** The whole index, in the order of the ids. */
  columns(): { ids: DataView; offsets: Float64Array; checksums: Uint32Array } {
    const { count } = this;
    const numbers = this.#view(IDS_AT + count * ID_BYTES, count * 8);
    const [offsets, checksums] = [new Float64Array(count), new Uint32Array(count)];
    for (let row = 0; row < count; row++) {
      checksums[row] = numbers.getUint32(row * 4);
      offsets[row] = this.#widen(numbers.getUint32((count + row) * 4));
    }
    return { ids: this.#view(IDS_AT, count * ID_BYTES), offsets, checksums };
  }

  /** Every entry, in the order of the pack. */
  entries(): PackIndexEntry[] {
    const { ids, offsets, checksums } = this.columns();
    return Array.from(offsets, (offset, row) => ({
      id: idAt(ids, row),
      offset,
      crc32: checksums[row]!,
    })).sort((left, right) => left.offset - right.offset);
  }

  /** Checks the index's own checksum, and returns the one that it expects of the pack. */
  verify(hash: Sha256): Uint8Array {
    const bytes = this.#readAt(0, this.#size);
    if (compareBytes(hash(bytes.subarray(0, -ID_BYTES)), bytes.subarray(-ID_BYTES)) !== 0)
      throw new FormatError("the pack index fails its checksum");
    return bytes.subarray(-2 * ID_BYTES, -ID_BYTES);
  }

  #bucketStart(first: number): number {
    return first === 0 ? 0 : this.#head.getUint32(FANOUT_AT + (first - 1) * 4);
  }

  #bucket(first: number): Bucket {
    const start = this.#bucketStart(first);
    const rows = this.#bucketStart(first + 1) - start;
    this.#buckets[first] ??= {
      ids: this.#view(IDS_AT + start * ID_BYTES, rows * ID_BYTES),
      offsets: this.#view(IDS_AT + this.count * (ID_BYTES + 4) + start * 4, rows * 4),
    };
    return this.#buckets[first];
  }

  #widen(offset: number): number {
    if (offset < LARGE_OFFSET) return offset;
    const at = IDS_AT + this.count * (ID_BYTES + 8) + (offset - LARGE_OFFSET) * 8;
    return Number(this.#view(at, 8).getBigUint64(0));
  }

  #view(offset: number, length: number): DataView {
    const bytes = this.#readAt(offset, length);
    if (bytes.length < length) throw new FormatError("the pack index ends early");
    return new DataView(bytes.buffer, bytes.byteOffset, length);
  }
}

/** Eight of an id's hex digits as a number. */
function wordOf(id: string, word: number): number {
  let value = 0;
  for (let at = word * 8; at < word * 8 + 8; at++) {
    const code = id.charCodeAt(at);
    value = (value << 4) | ((code & 15) + (code >> 6) * 9);
  }
  return value >>> 0;
}

function idAt(ids: DataView, row: number): ObjectId {
  return bytesToHex(new Uint8Array(ids.buffer, ids.byteOffset + row * ID_BYTES, ID_BYTES));
}

function lowerBound(ids: DataView, lead: number): number {
  let low = 0;
  for (let high = ids.byteLength / ID_BYTES; low < high; ) {
    const middle = (low + high) >>> 1;
    if (ids.getUint32(middle * ID_BYTES) < lead) low = middle + 1;
    else high = middle;
  }
  return low;
}
