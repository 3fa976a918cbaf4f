import pg from "pg";
import { SkeinError } from "../../base/errors.ts";
import { plainLine } from "../../base/text.ts";
import { SECOND } from "../../base/units.ts";
import { DEFAULT_LOCK_TIMEOUT_MS } from "../store.ts";

const LOCK_NOT_AVAILABLE = "55P03";
/** A hub that stalls inside a transaction loses its connection, and with it the space's lock. */
const LONGEST_STALL_MS = 10 * SECOND;

/** Rows are arrays. */
export type Query = <Row extends unknown[]>(text: string, values?: unknown[]) => Promise<Row[]>;

/** A pool whose failures are Skein's errors, and never mention the URL, which may hold a password. */
export class Connections {
  readonly #config: pg.PoolConfig;
  readonly #pool: pg.Pool;

  constructor(url: string) {
    this.#config = { connectionString: url, connectionTimeoutMillis: 10 * SECOND, keepAlive: true };
    this.#pool = new pg.Pool(this.#config);
    // A lost connection also fails the query that uses it, which is where it is reported.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  readonly query: Query = (text, values) => run(this.#pool, text, values);

  /** `use` gets the rows of `opening`'s last statement, which saves a round trip. */
  async transaction<Result>(
    opening: string,
    use: (query: Query, rows: unknown[][]) => Promise<Result>,
  ): Promise<Result> {
    const client = await this.#pool.connect().catch(rethrow);
    // One connection runs one query at a time, and after a failure none of the transaction's may pass.
    let last: Promise<unknown> = Promise.resolve();
    const query: Query = <Row extends unknown[]>(text: string, values?: unknown[]) => {
      const rows = last.then(() => run<Row>(client, text, values));
      last = rows;
      return rows;
    };
    let isBroken = false;
    try {
      const result = await use(query, await query(opening));
      await query("COMMIT");
      return result;
    } catch (error) {
      await last.catch(() => {});
      await client.query("ROLLBACK").catch(() => {
        isBroken = true;
      });
      throw error;
    } finally {
      last = Promise.reject(new SkeinError("internal", "a view was used after its transaction"));
      last.catch(() => {});
      client.release(isBroken);
    }
  }

  /** A connection of its own, for LISTEN. */
  async dedicated(): Promise<pg.Client> {
    const client = new pg.Client(this.#config).on("error", () => {});
    await client.connect().catch(rethrow);
    return client;
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}

/** Opens a transaction whose commit is synced whatever the server's default, and that holds a space's lock. */
export function beginExclusive(space: number): string {
  return `BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = ${DEFAULT_LOCK_TIMEOUT_MS};
    SET LOCAL idle_in_transaction_session_timeout = ${LONGEST_STALL_MS};
    ${SYNC_COMMIT};
    SELECT pg_advisory_xact_lock(hashtext('skein ' || current_schema()), ${space})`;
}

export const SYNC_COMMIT =
  "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

const statementNames = new Map<string, string>();

/** For a connection that several callers share, and that runs one query at a time. */
export function inTurn(client: pg.Client): Query {
  let last: Promise<unknown> = Promise.resolve();
  return <Row extends unknown[]>(text: string, values?: unknown[]) => {
    const rows = last.then(() => run<Row>(client, text, values));
    last = rows.catch(() => {});
    return rows;
  };
}

async function run<Row extends unknown[]>(
  client: pg.Pool | pg.ClientBase,
  text: string,
  values: unknown[] | undefined,
): Promise<Row[]> {
  // A named statement is planned once for each connection.
  if (values && !statementNames.has(text)) statementNames.set(text, `skein-${statementNames.size}`);
  const name = values && statementNames.get(text);
  const result = await client.query<Row>({ text, values, name, rowMode: "array" }).catch(rethrow);
  return [result].flat().at(-1)!.rows;
}

function rethrow(cause: Error & { code?: string }): never {
  if (cause.code === LOCK_NOT_AVAILABLE)
    throw new SkeinError("busy", "another hub has held the database too long");
  throw new SkeinError("io", `PostgreSQL: ${plainLine(cause.message || (cause.code ?? "no answer"))}`, {
    cause,
  });
}
