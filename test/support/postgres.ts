// A PostgreSQL server of the test's own, on a Unix socket in a throw-away directory.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
const NOBODY = 65534;

const candidates = [
  ...process.env.PATH.split(":"),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => `${DEBIAN}/${version}/bin`) : []),
];
const programs = candidates.find((directory) => existsSync(`${directory}/initdb`));
export const hasPostgres = programs !== undefined;

export class Postgres {
  #directory = mkdtempSync(join(tmpdir(), "skein-postgres-"));
  // It refuses to run as root.
  #user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  #options = { ...this.#user, cwd: this.#directory, env: { LC_ALL: "C" }, stdio: "ignore" };
  #server;
  #databases = 0;

  static async start() {
    const postgres = new Postgres();
    if (postgres.#user.uid) chownSync(postgres.#directory, NOBODY, NOBODY);
    execFileSync(`${programs}/initdb`, ["-D", "data", "-U", "test", "-A", "trust", "-N"], postgres.#options);
    await postgres.resume();
    return postgres;
  }

  async resume() {
    const flags = ["-D", "data", "-k", this.#directory, "-c", "listen_addresses="];
    this.#server = spawn(`${programs}/postgres`, flags, this.#options);
    for (let tries = 0; ; tries++) {
      try {
        return await this.sql(this.url("postgres"), "SELECT 1");
      } catch (error) {
        if (tries > 1200 || this.#server.exitCode !== null) throw error;
        await sleep(50);
      }
    }
  }

  /** Ends the server without a checkpoint, as a crash would. */
  async crash() {
    this.#server.kill("SIGQUIT");
    await once(this.#server, "exit");
  }

  url(database) {
    return `postgresql://test@/${database}?host=${encodeURIComponent(this.#directory)}`;
  }

  /** The URL of a new, empty schema, which is much quicker to make than a database. */
  async create() {
    const name = `test${++this.#databases}`;
    await this.sql(this.url("postgres"), `CREATE SCHEMA ${name}`);
    return `${this.url("postgres")}&options=${encodeURIComponent(`-c search_path=${name}`)}`;
  }

  sqlNow(url, text) {
    execFileSync(
      join(realpathSync(`${programs}/initdb`), "../psql"),
      ["-Xq", "-v", "ON_ERROR_STOP=1", "-c", text, url],
      { env: {} },
    );
  }

  async sql(url, text) {
    const client = new pg.Client(url);
    await client.connect();
    return client.query(text).finally(() => client.end());
  }

  async remove() {
    await this.crash();
    rmSync(this.#directory, { recursive: true, force: true });
  }
}
