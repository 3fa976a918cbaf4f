import { BTreeEx } from "sorted-btree/extended/index.js";
import { encodeName } from "../../../objects-format/name.ts";
import { asBuffer } from "../../base/bytes.ts";
import type { Bounds, ValueBytes } from "../state/backend.ts";

type Row = [key: string, value: Uint8Array];

/** Ordered keys in memory, of which a copy costs nothing. */
export class LiveKeys {
  readonly #rows: BTreeEx<string, Row>;

  constructor(rows = new BTreeEx<string, Row>(undefined, compare)) {
    this.#rows = rows;
  }

  clone(): LiveKeys {
    return new LiveKeys(this.#rows.clone());
  }

  get(key: string): Uint8Array | undefined {
    return this.#rows.get(sortable(key))?.[1];
  }

  /** Null deletes the key. */
  set(key: string, value: ValueBytes | null): void {
    if (!value) return void this.#rows.delete(sortable(key));
    // The bytes may be a slice that keeps a large buffer alive.
    const own: ValueBytes = new Uint8Array(value);
    own.decoded = value.decoded;
    this.#rows.set(sortable(key), [key, own]);
  }

  range({ start, end, reverse, limit }: Bounds): Row[] {
    const [low, high] = [sortable(start), end === undefined ? PAST_ALL : sortable(end)];
    const rows: Row[] = [];
    if (limit === 0) return rows;
    if (!reverse) {
      this.#rows.forRange(low, high, false, (_, row) =>
        rows.push(row) < limit ? undefined : { break: true },
      );
      return rows;
    }
    for (const [key, row] of this.#rows.entriesReversed(high, undefined, true))
      if (key < low || rows.push(row) >= limit) break;
    return rows;
  }
}

const PAST_ALL = "\u0100";

/** One character a byte, so that the language's own order of strings is that of the bytes. */
function sortable(key: string): string {
  return /[\x80-\uffff]/.test(key) ? asBuffer(encodeName(key)).toString("latin1") : key;
}

function compare(left: string, right: string): number {
  return left < right ? -1 : left === right ? 0 : 1;
}
