import { once } from "node:events";
import { chmodSync, mkdirSync, rmdirSync, statSync, watch, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Environment } from "../base/child-process.ts";
import { isKind, isSystemError, SkeinError } from "../base/errors.ts";
import { readIfPresent, removeIfPresent } from "../base/files.ts";
import { packageFile } from "../base/installation.ts";
import { acquireLock } from "../base/lock.ts";
import { SECOND } from "../base/units.ts";
import type { Caller } from "../operation/caller.ts";
import { watchers } from "../source/watch.ts";
import { type LocalStore, openStore, storeObservers } from "../store/store.ts";
import { Checkouts } from "./checkouts.ts";
import { type DaemonStatus, daemonLockPath, daemonLogPath } from "./control.ts";
import { converse, type Handler } from "./conversation.ts";
import { answerOperation } from "./operations.ts";
import { daemonDirectory, PID_FILE, type Request, socketOf } from "./protocol.ts";

/** Undefined for a command line that the daemon does not serve. */
export type CommandFinder = (args: string[]) => Handler | undefined;

const TICK_MS = SECOND;
const QUIET_MS = 2 * SECOND;
// Whoever asks whether a daemon is alive holds its lock for a moment.
const LOCK_WAIT_MS = 200;
const MOST_SPARE_BYTES = 24 * 1024 * 1024;

/** Serves a store until it is stopped, idle, out of date or without its store. */
export async function serve(store: LocalStore, env: Environment, findCommand: CommandFinder): Promise<void> {
  const socket = socketOf(store.directory, env);
  if (!socket) throw new SkeinError("usage", "HOME is not set, so the daemon has no place for its socket");
  const lock = await acquireLock(daemonLockPath(store.directory), { timeoutMs: LOCK_WAIT_MS }).catch(
    (error) => {
      throw isKind(error, "busy") ? new SkeinError("busy", "this store has a daemon already") : error;
    },
  );
  const pidFile = `${daemonDirectory(store.directory)}/${PID_FILE}`;
  mkdirSync(daemonDirectory(store.directory), { recursive: true, mode: 0o700 });
  removeIfPresent(pidFile);
  writeFileSync(pidFile, `${process.pid}\n`, { flag: "wx" });
  mkdirSync(socket.directory, { recursive: true, mode: 0o700 });
  chmodSync(socket.directory, 0o700);
  // A long path to a socket is cut in silence, so the socket is named from here.
  process.chdir(socket.directory);
  removeIfPresent(socket.name);
  await new Daemon(store.directory, socket.name, findCommand).run();
  // A store made anew at this path may have a daemon of its own by now.
  const owner = readIfPresent(pidFile)?.toString();
  if (owner === undefined || Number(owner) === process.pid) {
    removeIfPresent(pidFile);
    removeIfPresent(daemonLogPath(store.directory));
  }
  try {
    rmdirSync(socket.directory);
  } catch (error) {
    // Other stores' daemons are in it.
    if (!isSystemError(error)) throw error;
  }
  lock.release();
}

class Daemon {
  readonly #store: string;
  readonly #socket: string;
  readonly #findCommand: CommandFinder;
  readonly #checkouts: Checkouts;
  readonly #server = createServer((socket) => this.#accept(socket));
  readonly #startedAt = Date.now();
  /** Each call in progress, with the stores that it may be using. */
  readonly #calls = new Map<Promise<void>, Set<LocalStore>>();
  #footing: string | undefined;
  #served = 0;
  #servedAt = Date.now();
  #tidiedAt = 0;
  #leanBytes = process.memoryUsage.rss();
  #wake = (): void => {};

  constructor(store: string, socket: string, findCommand: CommandFinder) {
    this.#store = store;
    this.#socket = socket;
    this.#findCommand = findCommand;
    this.#checkouts = new Checkouts(daemonDirectory(store));
  }

  async run(): Promise<void> {
    watchers.set(this.#store, (...args) => this.#checkouts.watch(...args));
    storeObservers.add((store) => {
      for (const stores of this.#calls.values()) stores.add(store);
    });
    await once(this.#server.listen(`./${this.#socket}`), "listening");
    chmodSync(this.#socket, 0o600);
    this.#footing = this.#readFooting();
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.once(signal, () => this.#stop());
    try {
      watch(daemonDirectory(this.#store), (_, name) => name === PID_FILE && this.#checkFooting()).on(
        "error",
        () => {},
      );
    } catch (error) {
      // The next tick notices too.
      if (!isSystemError(error)) throw error;
    }
    const closed = once(this.#server, "close");
    while (this.#server.listening) {
      await new Promise((resolve) => {
        const timer = setTimeout(resolve, TICK_MS);
        this.#wake = () => resolve(clearTimeout(timer));
      });
      if (this.#checkFooting()) await this.#tick();
    }
    await closed;
    await Promise.all(this.#calls.keys());
    await this.#checkouts.tidy();
  }

  /** Changes when Skein is upgraded, and when the socket, the pid file or the store is removed or moved. */
  #readFooting(): string | undefined {
    try {
      const program = statSync(packageFile("dist", "bin", "skein.cjs"));
      const pid = statSync(`${daemonDirectory(this.#store)}/${PID_FILE}`);
      return `${program.ino} ${program.ctimeMs} ${pid.ino} ${pid.ctimeMs} ${statSync(this.#socket).ino}`;
    } catch (error) {
      if (!isSystemError(error)) throw error;
      return undefined;
    }
  }

  #checkFooting(): boolean {
    if (this.#footing === undefined || this.#readFooting() !== this.#footing) this.#stop();
    return this.#server.listening;
  }

  #stop(): void {
    this.#server.close();
    this.#wake();
  }

  async #tick(): Promise<void> {
    await this.#checkouts.audit();
    const quietFor = this.#calls.size > 0 ? 0 : Date.now() - this.#servedAt;
    if (quietFor > this.#idleLimit()) this.#stop();
    else if (quietFor > QUIET_MS && this.#tidiedAt <= this.#servedAt) {
      this.#tidiedAt = Date.now();
      await this.#checkouts.tidy();
      await this.#releaseMemory();
    }
  }

  /** V8 would keep a large scan's garbage and the room for it. Collecting slows the next calls, so it is rare. */
  async #releaseMemory(): Promise<void> {
    if (!process.features.inspector || process.memoryUsage.rss() < this.#leanBytes + MOST_SPARE_BYTES) return;
    // A session within this thread: it opens no port.
    const session = new (process.getBuiltinModule("node:inspector/promises").Session)();
    session.connect();
    await session.post("HeapProfiler.collectGarbage");
    await nextTurn();
    session.disconnect();
    this.#leanBytes = process.memoryUsage.rss();
  }

  /** A store that cannot be opened has no use for a daemon. */
  #idleLimit(): number {
    try {
      return openStore(this.#store).settings.get("daemon.idle");
    } catch {
      return 0;
    }
  }

  #accept(socket: Socket): void {
    const call = converse(socket, (request) => this.#handlerFor(request)).finally(() => {
      const stores = this.#calls.get(call)!;
      this.#calls.delete(call);
      // No pack stays open between calls, so what gc deletes is gone from the disk and from our sight.
      const others = [...this.#calls.values()];
      for (const store of stores) if (!others.some((used) => used.has(store))) store.objects.close();
    });
    this.#calls.set(call, new Set());
  }

  #handlerFor({ kind, args }: Request): Handler | undefined {
    if (!this.#checkFooting()) return undefined;
    if (kind === "status") return inJson(async () => this.#status());
    const handler =
      kind === "operation" ? inJson((caller) => answerOperation(args, caller)) : this.#findCommand(args);
    return (
      handler &&
      ((caller) =>
        handler(caller).finally(() => {
          this.#served++;
          this.#servedAt = Date.now();
        }))
    );
  }

  #status(): DaemonStatus {
    return {
      pid: process.pid,
      startedAt: this.#startedAt,
      served: this.#served,
      servedAt: this.#servedAt,
      checkouts: this.#checkouts.status,
    };
  }
}

function inJson(answer: (caller: Caller) => Promise<unknown>): Handler {
  return async (caller) => {
    caller.write(1, Buffer.from(JSON.stringify(await answer(caller))));
    return 0;
  };
}
