import { DeltaBase } from "../../../objects-format/delta-base.ts";
import type { GitObject, ObjectId } from "../../../objects-format/object.ts";
import { type ObjectReader, STREAMING_BYTES } from "../objects/object-store.ts";

const MOST_WINDOW_BYTES = 32 * 1024 * 1024;
const SMALLEST_TARGET = 48;
/** What naming a base costs, at worst. */
const BASE_NAME_BYTES = 8;

/** An object that is in the new pack already. */
export interface Written {
  id: ObjectId;
  offset: number;
  depth: number;
}

interface Candidate extends Written {
  /** The pack that it was copied from. */
  origin: string | undefined;
  object: GitObject | undefined;
  index?: DeltaBase;
}

/** The last few objects written, among which the next one looks for its base. */
export class DeltaWindow {
  readonly #objects: ObjectReader;
  readonly #size: number;
  readonly #maxDepth: number;
  /** Latest first. */
  readonly #candidates: Candidate[] = [];

  constructor(objects: ObjectReader, size: number, maxDepth: number) {
    this.#objects = objects;
    this.#size = size;
    this.#maxDepth = maxDepth;
  }

  /** Without `object`, it is read if it is ever tried. */
  add(written: Written, origin: string | undefined, object?: GitObject): void {
    if (written.depth >= this.#maxDepth) return;
    this.#candidates.unshift({ ...written, origin, object });
    this.#candidates.splice(this.#size);
  }

  /** True if the latest `count` candidates were there to be chosen when that pack was made. */
  follows(pack: string, count = this.#size): boolean {
    return this.#candidates.every(({ origin }, place) => place >= count || origin === pack);
  }

  /** `height` is the longest chain of deltas that will rest on this object. */
  async bestDelta(
    { type, body }: GitObject,
    height: number,
  ): Promise<{ base: Written; delta: Uint8Array } | undefined> {
    if (body.length < SMALLEST_TARGET) return undefined;
    let best: { base: Written; delta: Uint8Array } | undefined;
    let held = 0;
    for (const [place, candidate] of this.#candidates.entries()) {
      if (candidate.depth + height >= this.#maxDepth) continue;
      candidate.object ??= await this.#objects.read(candidate.id);
      const base = candidate.object.body;
      held += base.length;
      if (held > MOST_WINDOW_BYTES) {
        this.#candidates.splice(place);
        break;
      }
      // Of two equal deltas, the one with the shorter chain is the better.
      const toBeat = best && best.delta.length - (candidate.depth < best.base.depth ? 0 : 1);
      const limit = toBeat ?? body.length * (type === "blob" ? 0.6 : 0.8) - BASE_NAME_BYTES;
      const isHopeless =
        body.length - base.length > limit || base.length > Math.min(32 * body.length, STREAMING_BYTES);
      if (candidate.object.type !== type || isHopeless) continue;
      candidate.index ??= new DeltaBase(base);
      const delta = candidate.index.deltaTo(body, limit);
      if (delta) best = { base: candidate, delta };
    }
    return best;
  }
}
