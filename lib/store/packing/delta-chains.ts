import type { ObjectId } from "../../../objects-format/object.ts";
import type { StoredEntries } from "./stored-entries.ts";

/** The stored deltas among a new pack's items. Each can be copied, if its base comes first and sinks no deeper. */
export class DeltaChains<Item extends { id: ObjectId }> {
  readonly #bases = new Map<Item, Item>();
  readonly #heights = new Map<ObjectId, number>();

  constructor(items: readonly Item[], stored: StoredEntries | undefined) {
    const byId = new Map(items.map((item) => [item.id, item]));
    for (const [item, entry] of stored?.inStoredOrder(items) ?? []) {
      const base = entry?.base && byId.get(entry.base);
      if (base) this.#bases.set(item, base);
    }
    for (const item of [...this.basesFirst(items)].reverse()) {
      const base = this.#bases.get(item);
      if (base) this.#heights.set(base.id, Math.max(this.heightOf(base.id), this.heightOf(item.id) + 1));
    }
  }

  /** The longest chain of deltas that rests on an object. */
  heightOf(id: ObjectId): number {
    return this.#heights.get(id) ?? 0;
  }

  /** In their order, but that a base is brought ahead of its first delta. */
  *basesFirst(items: readonly Item[]): Generator<Item> {
    const given = new Set<Item>();
    for (const item of items) {
      const chain: Item[] = [];
      for (let next: Item | undefined = item; next && !given.has(next); next = this.#bases.get(next)) {
        given.add(next);
        chain.push(next);
      }
      yield* chain.reverse();
    }
  }
}
