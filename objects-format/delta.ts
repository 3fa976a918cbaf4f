import { FormatError } from "./format-error.ts";

/** Deltas are applied in memory. Git makes none for larger files either. */
export const MAX_DELTA_OBJECT_BYTES = 512 * 1024 * 1024;
/** The longest chain that Git writes. */
export const MAX_DELTA_DEPTH = 4095;

const MAX_SIZE_BYTES = 5;
/** Quicker to copy byte by byte than through a view. */
const SHORT_RUN = 48;

export interface DeltaOptions {
  /** Supplies the result's memory. */
  allocate?(size: number): Uint8Array;
  /** Told of each run of the result, from `at`, that is the base's from `from`. */
  onCopy?(at: number, from: number, length: number): void;
}

/** Rebuilds an object from its base and one of Git's deltas. */
export function applyDelta(base: Uint8Array, delta: Uint8Array, options?: DeltaOptions): Uint8Array {
  const [baseSize, afterBase] = decodeSize(delta, 0);
  const [size, start] = decodeSize(delta, afterBase);
  if (baseSize !== base.length) throw new FormatError("a delta does not fit its base");
  if (size > MAX_DELTA_OBJECT_BYTES) throw new FormatError("a delta makes an object of over 512 MiB");
  // A dry run first, so that a false size allocates nothing.
  if (run(base, delta, start) !== size)
    throw new FormatError("a delta does not make the size that it states");
  const result = options?.allocate?.(size) ?? new Uint8Array(size);
  run(base, delta, start, result, options?.onCopy);
  return result;
}

function run(
  base: Uint8Array,
  delta: Uint8Array,
  start: number,
  result?: Uint8Array,
  onCopy?: DeltaOptions["onCopy"],
): number {
  let made = 0;
  for (let at = start; at < delta.length; ) {
    const code = delta[at++]!;
    let source = delta;
    let from = at;
    let length = code;
    if (code & 0x80) {
      source = base;
      from = length = 0;
      for (let bit = 0; bit < 4; bit++) if (code & (1 << bit)) from += delta[at++]! * (1 << (8 * bit));
      for (let bit = 0; bit < 3; bit++) if (code & (16 << bit)) length += delta[at++]! * (1 << (8 * bit));
      length ||= 0x10000;
    } else at += length;
    if (code === 0 || at > delta.length || from + length > source.length)
      throw new FormatError("a delta has a malformed instruction");
    if (length > SHORT_RUN) result?.set(source.subarray(from, from + length), made);
    else if (result) for (let step = 0; step < length; step++) result[made + step] = source[from + step]!;
    if (code & 0x80) onCopy?.(made, from, length);
    made += length;
  }
  return made;
}

function decodeSize(delta: Uint8Array, start: number): [size: number, end: number] {
  let size = 0;
  for (let at = start; at < Math.min(delta.length, start + MAX_SIZE_BYTES); at++) {
    size += (delta[at]! & 0x7f) * 128 ** (at - start);
    if (delta[at]! < 0x80) return [size, at + 1];
  }
  throw new FormatError("a delta has a malformed size");
}
