import { applyDelta } from "../../../objects-format/delta.ts";
import { Instructions } from "../../../objects-format/delta-base.ts";
import { FormatError } from "../../../objects-format/format-error.ts";
import { decodeName } from "../../../objects-format/name.ts";
import type { ObjectType } from "../../../objects-format/object.ts";
import { decodeMode, Mode, typeOfMode } from "../../../objects-format/tree.ts";
import { displayPath } from "../../base/text.ts";
import { gitlinkFor, storedGitlink } from "../git-trees.ts";
import { type GitHash, ID_DIGITS } from "../repository.ts";
import { BufferPool } from "./source-pack.ts";

/** A tree under both hashes. */
export interface RewrittenTree {
  source: Buffer;
  /** Where each entry of `source` begins, and then its end. */
  starts: Int32Array;
  target: Buffer;
  /** Makes `target` from its base's, if `source` was a delta. */
  delta?: Uint8Array | undefined;
}

/** Some entries of the base that follow each other, or one entry with its new id. */
type Piece = { first: number; count: number } | { id: string };

/**
 * Replaces the ids in trees and leaves every other byte. Entries that a delta copies whole are copied from the
 * rewritten base unread, so the work follows the size of the delta, and yields the new delta with no search.
 */
export class TreeRewriter {
  readonly #pool = new BufferPool();
  readonly #to: GitHash;
  readonly #idBytes: number;
  readonly #growth: number;
  readonly #idOf: (id: string, type: ObjectType) => string;

  /** `idOf` may itself rewrite trees. */
  constructor(from: GitHash, to: GitHash, idOf: (id: string, type: ObjectType) => string) {
    this.#to = to;
    this.#idBytes = ID_DIGITS[from] / 2;
    this.#growth = ID_DIGITS[to] / 2 - this.#idBytes;
    this.#idOf = idOf;
  }

  /** `data` is a tree's body or, given a base, a delta from it. */
  rewrite(data: Buffer, base?: RewrittenTree): RewrittenTree {
    const { allocate } = this.#pool;
    const copies: number[] = [];
    const onCopy = (at: number, from: number, length: number): void =>
      void copies.push(at, from, at + length);
    const source = base ? (applyDelta(base.source, data, { allocate, onCopy }) as Buffer) : data;
    const mostStarts = Math.floor(source.length / this.#idBytes) + 1;
    const room = new Int32Array(allocate(4 * mostStarts).buffer, 0, mostStarts);

    const pieces: Piece[] = [];
    let count = 0;
    for (let at = 0, copy = 0; at < source.length; ) {
      while (copy < copies.length && copies[copy + 2]! <= at) copy += 3;
      if (copy < copies.length && copies[copy]! <= at) {
        const { starts } = base!;
        const shift = copies[copy]! - copies[copy + 1]!;
        const first = lastAtOrBefore(starts, at - shift);
        const end = lastAtOrBefore(starts, copies[copy + 2]! - shift);
        if (starts[first] === at - shift && end > first) {
          for (let entry = first; entry < end; entry++) room[count++] = starts[entry]! + shift;
          pieces.push({ first, count: end - first });
          at = starts[end]! + shift;
          continue;
        }
      }
      room[count++] = at;
      at = this.#readEntry(source, at, pieces);
    }
    room[count] = source.length;
    return this.#assemble(source, room.subarray(0, count + 1), pieces, base);
  }

  readonly release = ({ source, starts, target }: RewrittenTree): void => {
    for (const memory of [target, starts, source]) this.#pool.release(memory);
  };

  /** Returns where the entry ends. */
  #readEntry(source: Buffer, at: number, pieces: Piece[]): number {
    let space = at;
    while (space < source.length && source[space] !== 0x20) space++;
    let nul = space;
    while (nul < source.length && source[nul] !== 0) nul++;
    const end = nul + 1 + this.#idBytes;
    if (nul <= space + 1 || end > source.length)
      throw new FormatError(`the tree entry at byte ${at} is malformed`);
    const mode = decodeMode(source, at, space);
    const id = source.toString("hex", nul + 1, end);
    if (mode !== Mode.gitlink) pieces.push({ id: this.#idOf(id, typeOfMode(mode)) });
    else {
      const name = displayPath(decodeName(source.subarray(space + 1, nul)));
      pieces.push({ id: gitlinkFor(this.#to, storedGitlink(id), name) });
    }
    return end;
  }

  #assemble(
    source: Buffer,
    starts: Int32Array,
    pieces: readonly Piece[],
    base?: RewrittenTree,
  ): RewrittenTree {
    const growth = this.#growth;
    const target = this.#pool.allocate(source.length + growth * (starts.length - 1));
    const delta = base && new Instructions(base.target.length, target);
    let entry = 0;
    let inserted = 0;
    for (const piece of pieces) {
      const at = starts[entry]! + growth * entry;
      if ("id" in piece) {
        let to = at;
        for (let from = starts[entry]!, end = starts[++entry]! - this.#idBytes; from < end; )
          target[to++] = source[from++]!;
        target.write(piece.id, to, "hex");
        continue;
      }
      entry += piece.count;
      const from = base!.starts[piece.first]! + growth * piece.first;
      const length = starts[entry]! + growth * entry - at;
      base!.target.copy(target, at, from, from + length);
      delta!.insert(inserted, at);
      delta!.copy(from, length);
      inserted = at + length;
    }
    delta?.insert(inserted, target.length);
    return { source, starts, target, delta: delta?.bytes() };
  }
}

function lastAtOrBefore(sorted: Int32Array, value: number): number {
  let low = 0;
  for (let high = sorted.length; high - low > 1; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! <= value) low = middle;
    else high = middle;
  }
  return low;
}
