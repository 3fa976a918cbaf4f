import { compareNames } from "../../../objects-format/name.ts";
import type { BackendView, Bounds, Changes } from "./backend.ts";

/** A view with writes laid over it that its back end has not seen yet. */
export class OverlayView implements BackendView {
  readonly now: number;
  readonly #below: BackendView;
  readonly #writes: Changes["writes"];

  constructor(below: BackendView, writes: Changes["writes"]) {
    this.now = below.now;
    this.#below = below;
    this.#writes = writes;
  }

  get(key: string): Promise<Uint8Array | undefined> {
    const written = this.#writes.get(key);
    return written === undefined ? this.#below.get(key) : Promise.resolve(written ?? undefined);
  }

  async range(bounds: Bounds): Promise<[string, Uint8Array][]> {
    const own = [...this.#writes].filter(([key]) => contains(bounds, key));
    const rows = await this.#below.range({ ...bounds, limit: bounds.limit + own.length });
    if (own.length === 0) return rows;
    const direction = bounds.reverse ? -1 : 1;
    return [...new Map([...rows, ...own])]
      .filter((row): row is [string, Uint8Array] => row[1] !== null)
      .sort(([left], [right]) => direction * compareNames(left, right))
      .slice(0, bounds.limit);
  }
}

function contains({ start, end }: Bounds, key: string): boolean {
  return compareNames(key, start) >= 0 && (end === undefined || compareNames(key, end) < 0);
}
