import { compareNames } from "../../../objects-format/name.ts";
import type { BackendView, Bounds, Changes } from "./backend.ts";

type Write = [key: string, value: Uint8Array | null];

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

  range(bounds: Bounds): Promise<[string, Uint8Array][]> {
    const own: Write[] = [];
    if (this.#writes.size > 0) {
      const contains = testOf(bounds);
      for (const key of this.#writes.keys()) if (contains(key)) own.push([key, this.#writes.get(key)!]);
    }
    return own.length === 0 ? this.#below.range(bounds) : this.#merged(bounds, own);
  }

  async #merged(bounds: Bounds, own: Write[]): Promise<[string, Uint8Array][]> {
    const rows = await this.#below.range({ ...bounds, limit: bounds.limit + own.length });
    const direction = bounds.reverse ? -1 : 1;
    return [...new Map([...rows, ...own])]
      .filter((row): row is [string, Uint8Array] => row[1] !== null)
      .sort(([left], [right]) => direction * compareNames(left, right))
      .slice(0, bounds.limit);
  }
}

function testOf({ start, end }: Bounds): (key: string) => boolean {
  // Against ASCII bounds, the language's own order of strings is that of the bytes.
  if (end !== undefined && !/[\x80-\uffff]/.test(start + end)) return (key) => key >= start && key < end;
  return (key) => compareNames(key, start) >= 0 && (end === undefined || compareNames(key, end) < 0);
}
