// As with a store's unused packs (gc/repack.ts): an object that nothing names gets a time in `unused`, which any
// reader renews, and is deleted only once that time is old.
import { setTimeout as sleep } from "node:timers/promises";
import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import type { Collector } from "../gc/collector.ts";
import { findUsed, type Repacked, type RepackOptions } from "../gc/repack.ts";
import { Reach } from "../reach.ts";
import type { State } from "../state/state.ts";
import { DEFAULT_LOCK_TIMEOUT_MS } from "../store.ts";
import { type Connections, SYNC_COMMIT } from "./postgres-connections.ts";
import { type PostgresObjects, WRITERS_LOCK } from "./postgres-objects.ts";

const IS_EXPIRED = "unused <= to_timestamp(($2::float8 + 1) / 1000)";
const MARK = `UPDATE skein_objects SET unused = clock_timestamp() WHERE space = $1 AND id = ANY ($2) AND unused IS NULL`;
const UNMARK = "UPDATE skein_objects SET unused = NULL WHERE space = $1 AND id = ANY ($2)";
const DELETE = `WITH gone AS (DELETE FROM skein_objects WHERE space = $1 AND id = ANY ($3) AND ${IS_EXPIRED} RETURNING 1)
  SELECT count(*) FROM gone`;
/** Of deleted objects, of uploads that broke off, and of those whose object was there already. */
const DELETE_STRAY_PIECES = `DELETE FROM skein_pieces AS piece WHERE space = $1 AND stored <= to_timestamp($2::float8 / 1000)
  AND NOT EXISTS (SELECT FROM skein_objects WHERE space = $1 AND upload = piece.upload)`;

export class PostgresCollector implements Collector {
  readonly #connections: Connections;
  readonly #space: number;
  readonly #store: { state: State; objects: PostgresObjects };

  /** Reading from `objects` renews nothing. */
  constructor(connections: Connections, space: number, store: { state: State; objects: PostgresObjects }) {
    this.#connections = connections;
    this.#space = space;
    this.#store = store;
  }

  async collect({ expireAt, erased }: RepackOptions): Promise<Repacked> {
    const { query } = this.#connections;
    const rows = await query<[ObjectId, isExpired: boolean | null, isMarked: boolean]>(
      `SELECT id, ${IS_EXPIRED}, unused IS NOT NULL FROM skein_objects WHERE space = $1`,
      [this.#space, expireAt ?? 0],
    );
    const { used, missing } = await findUsed(this.#store, () => false);
    const unused = rows.filter(([id]) => !used.has(id));
    const revived = rows.filter(([id, , isMarked]) => isMarked && used.has(id));
    await query(UNMARK, [this.#space, revived.map(([id]) => id)]);
    await query(MARK, [this.#space, unused.filter(([, , isMarked]) => !isMarked).map(([id]) => id)]);

    const expired = unused.filter(([, isExpired]) => isExpired).map(([id]) => id);
    let deleted = 0;
    if (expired.length > 0 && (erased || missing.length === 0)) {
      // An object that stays keeps what it names, so that having one always means having all below it.
      const staying = unused
        .filter(([, isExpired]) => !isExpired)
        .map(([id]) => ({ id, path: "", root: "" }));
      const reach = new Reach(this.#store.objects, { skips: ({ id }) => used.has(id), onTrouble() {} });
      const { found: kept } = await reach.add(staying);
      deleted = await this.#deleteAllOrNone(
        expired.filter((id) => !kept.has(id)),
        expireAt!,
      );
    }
    if (expireAt !== undefined) await query(DELETE_STRAY_PIECES, [this.#space, Math.max(0, expireAt)]);
    return { objects: used.size, unused: unused.length - deleted, deleted, missing };
  }

  /** One that has just been read may name the others. */
  async #deleteAllOrNone(ids: ObjectId[], expireAt: number): Promise<number> {
    const begin = `BEGIN ISOLATION LEVEL READ COMMITTED; ${SYNC_COMMIT}; SAVEPOINT intact`;
    return this.#connections.transaction(begin, async (query) => {
      if (Number(await query(DELETE, [this.#space, expireAt, ids])) === ids.length) return ids.length;
      await query("ROLLBACK TO intact");
      return 0;
    });
  }

  /** It only tries the lock, since writers would queue behind whoever waited for it. */
  async drain(): Promise<void> {
    for (const deadline = Date.now() + DEFAULT_LOCK_TIMEOUT_MS; Date.now() < deadline; await sleep(20)) {
      const text = `SELECT pg_try_advisory_xact_lock(${WRITERS_LOCK})`;
      if ((await this.#connections.query<[boolean]>(text, [this.#space]))[0]![0]) return;
    }
    throw new SkeinError("busy", "objects are still being sent to the repository", { hint: "try again" });
  }
}
