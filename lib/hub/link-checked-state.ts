import QuickLRU from "quick-lru";
import { decodeValue } from "../../objects-format/cbor.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import { MAX_RECORD_BYTES } from "../../objects-format/record.ts";
import type { ObjectReader } from "../store/objects/object-store.ts";
import { edgesOf, rootsIn } from "../store/reach.ts";
import { isEphemeral, type StateBackend } from "../store/state/backend.ts";
import { type OperationId, State } from "../store/state/state.ts";
import type { Transaction } from "../store/state/transaction.ts";

/**
 * A client names objects by id, and may not have sent them. So no durable value commits unless the hub has all that
 * it links; the client answers `missing_object` by sending them.
 */
export class LinkCheckedState extends State {
  readonly #objects: ObjectReader;
  readonly #whole: QuickLRU<ObjectId, true>;
  readonly #member: string | undefined;

  constructor(
    backend: StateBackend,
    objects: ObjectReader,
    whole = new QuickLRU<ObjectId, true>({ maxSize: 50_000, maxAge: 3_600_000 }),
    member?: string,
  ) {
    super(backend);
    this.#objects = objects;
    this.#whole = whole;
    this.#member = member;
  }

  /** The same State, in which operation ids are this member's own. */
  of(member: string): LinkCheckedState {
    return new LinkCheckedState(this.backend, this.#objects, this.#whole, member);
  }

  override transact<Result>(
    decide: (tx: Transaction) => Promise<Result>,
    operation?: OperationId,
  ): Promise<Result> {
    return super.transact(
      async (tx) => {
        const result = await decide(tx);
        for (const [key, bytes] of tx.changes.writes)
          if (bytes && !isEphemeral(key)) await this.#check(key, bytes);
        return result;
      },
      operation && { ...operation, owner: this.#member },
    );
  }

  /** Commits and trees were checked when they arrived; only records are followed. */
  async #check(key: string, bytes: Uint8Array): Promise<void> {
    const edges = rootsIn([[key, decodeValue(bytes)]]);
    const seen = new Set<ObjectId>();
    for (const edge of edges) {
      if (edge.isPrivate || seen.has(edge.id)) continue;
      seen.add(edge.id);
      // Asked every time: upkeep may have deleted it, and keeps whatever is asked for, with all that it leads to.
      const { type, size } = await this.#objects.header(edge.id);
      if (this.#whole.has(edge.id) || type !== "blob" || size > MAX_RECORD_BYTES) continue;
      for (const next of edgesOf(await this.#objects.read(edge.id), edge).edges) edges.push(next);
    }
    for (const id of seen) this.#whole.set(id, true);
  }
}
