import { randomUUID } from "node:crypto";
import { storeOutsideSandbox } from "../agents/sandbox.ts";
import type { Environment } from "../base/child-process.ts";
import { isKind, SkeinError } from "../base/errors.ts";
import { lstatIfPresent } from "../base/files.ts";
import { startingProgram } from "../base/processes.ts";
import {
  callName,
  expectedCalls,
  findCaller,
  sessionsInEnvironment,
  type ToolCall,
} from "../coordination/callers.ts";
import { type ClientProcess, sessions } from "../coordination/sessions.ts";
import { type ActorId, actorId } from "../operation/actor.ts";
import type { OperationContext } from "../operation/operation.ts";
import { type Location, locate } from "../source/checkout.ts";
import { type LocalStore, openStore } from "../store/store.ts";
import { type CallOrigin, readOrigin } from "./tool-server.ts";

/** What is fixed when the server starts. */
export interface ServerPlace {
  cwd: string;
  env: Environment;
  dataDirectory: string | undefined;
  /** The session that the user named, which overrides all that a client says. */
  actor: ActorId | undefined;
}

export interface Caller {
  context: OperationContext;
  client: ClientProcess;
}

/** Works out, for each call of one client, who makes it and where. */
export class Connection {
  readonly #place: ServerPlace;
  readonly #process = startingProgram();
  #store: { identity: string; store: LocalStore } | undefined;
  #last: { actor: ActorId; hasHooks: boolean } | undefined;

  constructor(place: ServerPlace) {
    this.#place = place;
  }

  async callerOf(origin: CallOrigin, toolCall: ToolCall): Promise<Caller> {
    const { cwd, env, dataDirectory } = this.#place;
    const home = locate(cwd, env, dataDirectory);
    const { client: name, session: named } = readOrigin(origin);
    if (name === "codex") storeOutsideSandbox(home, env);
    const store = this.#open(home);
    const stated = this.#place.actor ?? (named && actorId(name, named));
    // Another client's variable was inherited from an agent that started this one.
    const inherited = sessionsInEnvironment(env).filter((actor) => actor.startsWith(`${name}:`));
    const processes = this.#process ? [this.#process] : [];
    const call = callName(toolCall);
    const session = await store.state.read(
      async (state) =>
        (await findCaller(state, { call, stated, processes, isServer: true, inherited })) ??
        (this.#last && !stated ? sessions.get(state, [this.#last.actor]) : undefined),
    );

    const actor =
      session?.holder ?? stated ?? this.#last?.actor ?? inherited[0] ?? actorId(name, randomUUID());
    if (await store.state.read((state) => expectedCalls.get(state, actor, call)))
      await store.state.transact(async (tx) => expectedCalls.delete(tx, actor, call));
    // A session that this server did not begin is someone else's to end.
    const known = session ? (session.data.client?.hasHooks ?? this.#place.actor === undefined) : undefined;
    const hasHooks = known ?? (this.#last?.actor === actor && this.#last.hasHooks);
    this.#last = { actor, hasHooks };

    // Hooks know if the agent has moved to another worktree; the server stays where it was started.
    const root = hasHooks ? session?.data.root : undefined;
    const moved =
      root && root !== home.checkout.root && lstatIfPresent(root) && locate(root, env, dataDirectory);
    const here =
      moved && moved.storeDirectory === home.storeDirectory ? { ...moved, cwd: root } : { ...home, cwd };
    return {
      context: { store, checkout: here.checkout, cwd: here.cwd, env, actor },
      client: { process: this.#process, hasHooks },
    };
  }

  /** Settings are read for each call, and a store made after the server started is found. Open packs are kept. */
  #open({ storeDirectory, checkout }: Location): LocalStore {
    try {
      const fresh = openStore(storeDirectory);
      const stat = lstatIfPresent(`${storeDirectory}/locks/init`);
      const identity = `${storeDirectory} ${stat?.ino} ${stat?.mtimeMs}`;
      if (this.#store?.identity !== identity) this.#store = { identity, store: fresh };
      return { ...this.#store.store, settings: fresh.settings };
    } catch (error) {
      if (!isKind(error, "no_store")) throw error;
      throw new SkeinError("no_store", `Skein is not set up for ${checkout.root}`, {
        hint: "carry on without it, and tell the user that `skein init` there turns it on",
      });
    }
  }
}
