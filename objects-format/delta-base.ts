const BLOCK = 16;
const MULTIPLIER = 0x01000193;
/** What the byte that leaves the rolling hash has been multiplied by. */
const LEAVING = Array.from({ length: BLOCK }).reduce<number>((power) => Math.imul(power, MULTIPLIER), 1);
const MOST_TRIES = 16;
const GOOD_MATCH = 4096;
const LONGEST_INSERT = 0x7f;
const LONGEST_COPY = 0x10000;

function hashAt(bytes: Uint8Array, start: number): number {
  let hash = 0;
  for (let at = start; at < start + BLOCK; at++) hash = (Math.imul(hash, MULTIPLIER) + bytes[at]!) | 0;
  return hash;
}

/** An object with its blocks indexed, from which deltas to others can be made. */
export class DeltaBase {
  readonly #base: Uint8Array;
  readonly #shift: number;
  /** Hash chains of block numbers, counted from 1. */
  readonly #first: Int32Array;
  readonly #next: Int32Array;
  readonly #hashes: Int32Array;

  constructor(base: Uint8Array) {
    const blocks = Math.floor(base.length / BLOCK);
    this.#base = base;
    this.#shift = Math.clz32(blocks | 1) - 1;
    this.#first = new Int32Array(2 ** (32 - this.#shift));
    this.#next = new Int32Array(blocks + 1);
    this.#hashes = new Int32Array(blocks + 1);
    for (let block = blocks; block > 0; block--) {
      const hash = hashAt(base, (block - 1) * BLOCK);
      const slot = Math.imul(hash, 0x9e3779b1) >>> this.#shift;
      this.#hashes[block] = hash;
      this.#next[block] = this.#first[slot]!;
      this.#first[slot] = block;
    }
  }

  /** Undefined if the delta would take more than `limit` bytes. */
  deltaTo(target: Uint8Array, limit: number): Uint8Array | undefined {
    const [base, first, next, hashes, shift] = [
      this.#base,
      this.#first,
      this.#next,
      this.#hashes,
      this.#shift,
    ];
    const out = new Instructions(base.length, target);
    let done = 0;
    let hash = 0;
    for (let at = 0; at + BLOCK <= target.length; ) {
      hash =
        at === done
          ? hashAt(target, at)
          : (Math.imul(hash, MULTIPLIER) + target[at + BLOCK - 1]! - Math.imul(target[at - 1]!, LEAVING)) | 0;
      let from = 0;
      let length = 0;
      let block = first[Math.imul(hash, 0x9e3779b1) >>> shift]!;
      for (let tries = 0; block > 0 && tries < MOST_TRIES && length < GOOD_MATCH; tries++) {
        if (hashes[block] === hash) {
          const start = (block - 1) * BLOCK;
          const most = Math.min(base.length - start, target.length - at);
          let same = 0;
          while (same < most && base[start + same] === target[at + same]) same++;
          if (same > length) [from, length] = [start, same];
        }
        block = next[block]!;
      }
      if (length < BLOCK) {
        if (out.length + (++at - done) - BLOCK > limit) return undefined;
        continue;
      }
      for (; at > done && from > 0 && base[from - 1] === target[at - 1]; length++) {
        at--;
        from--;
      }
      out.insert(done, at);
      out.copy(from, length);
      done = at += length;
    }
    out.insert(done, target.length);
    return out.length > limit ? undefined : out.bytes();
  }
}

/** Writes a delta that makes `target`, from its start to its end. */
export class Instructions {
  readonly #target: Uint8Array;
  readonly #bytes: number[] = [];

  constructor(baseSize: number, target: Uint8Array) {
    this.#target = target;
    for (let size of [baseSize, target.length]) {
      for (; size >= 0x80; size >>>= 7) this.#bytes.push(0x80 | (size & 0x7f));
      this.#bytes.push(size);
    }
  }

  get length(): number {
    return this.#bytes.length;
  }

  insert(start: number, end: number): void {
    for (let at = start; at < end; at++) {
      if ((at - start) % LONGEST_INSERT === 0) this.#bytes.push(Math.min(LONGEST_INSERT, end - at));
      this.#bytes.push(this.#target[at]!);
    }
  }

  copy(start: number, length: number): void {
    for (let done = 0; done < length; done += LONGEST_COPY) {
      const codeAt = this.#bytes.push(0x80) - 1;
      // A length of zero stands for the longest.
      const size = Math.min(LONGEST_COPY, length - done) % LONGEST_COPY;
      for (let bit = 0; bit < 6; bit++) {
        const byte = (bit < 4 ? (start + done) >>> (8 * bit) : size >>> (8 * (bit - 4))) & 0xff;
        if (byte === 0) continue;
        this.#bytes[codeAt]! |= 1 << bit;
        this.#bytes.push(byte);
      }
    }
  }

  bytes(): Uint8Array {
    return new Uint8Array(this.#bytes);
  }
}
