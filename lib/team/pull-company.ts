import { ancestorsOf } from "../base/paths.ts";
import { displayPath, listSome, quoted } from "../base/text.ts";
import { holds } from "../coordination/holds.ts";
import { holderOf, isOwnPull, type KnownPull } from "../coordination/pull-requests.ts";
import { intents, type Session, sessions } from "../coordination/sessions.ts";
import { nameOfRequest } from "../forge/forge.ts";
import type { ActorId } from "../operation/actor.ts";
import type { State } from "../store/state/state.ts";

/** Finds the agents at work in pull requests' files. Requests share files, so it asks about each only once. */
export class PullCompany {
  readonly #state: State;
  readonly #holders = once((path) => this.#actorsIn(holds, path));
  readonly #intenders = once((scope) => this.#actorsIn(intents, scope));
  readonly #session = once<Session | undefined>((actor) =>
    this.#state.read(async (state) => (await sessions.inForce(state, [actor]))?.data),
  );

  constructor(state: State) {
    this.#state = state;
  }

  /** Those who hold the file, apart from whoever is working on the request itself. */
  async holdersOf(pull: KnownPull, path: string): Promise<ActorId[]> {
    return this.#others(pull, await this.#holders(path));
  }

  /** What to tell each agent that holds, or has announced, a file of a request that has merged. */
  async mergeNotices(pull: KnownPull): Promise<[ActorId, string][]> {
    const shared = new Map<ActorId, string[]>();
    for (const path of pull.paths) {
      const actors = [...(await this.#holders(path))];
      for (const scope of [path, ...ancestorsOf(path), ""]) actors.push(...(await this.#intenders(scope)));
      for (const actor of await this.#others(pull, actors))
        if (!shared.get(actor)?.push(path)) shared.set(actor, [path]);
    }
    const { task } = holderOf(pull);
    const merged = `The ${nameOfRequest(pull.kind, pull.number)}${task ? ` (its title: ${quoted(task, 120)})` : ""} has merged into ${quoted(pull.base, 80)}`;
    return Array.from(shared, ([actor, paths]) => [
      actor,
      `${merged}. Bring that branch in before you go on with ${listSome(paths.map(displayPath), 3)}.`,
    ]);
  }

  async #others(pull: KnownPull, actors: readonly ActorId[]): Promise<ActorId[]> {
    const others: ActorId[] = [];
    for (const actor of new Set(actors)) {
      const session = await this.#session(actor);
      if (session && !isOwnPull(holderOf(pull), session.branch)) others.push(actor);
    }
    return others;
  }

  async #actorsIn(space: typeof holds | typeof intents, path: string): Promise<ActorId[]> {
    return this.#state.read(async (state) => (await space.list(state, [path])).map(({ parts }) => parts[1]!));
  }
}

function once<Value>(find: (key: string) => Promise<Value>): (key: string) => Promise<Value> {
  const found = new Map<string, Promise<Value>>();
  return (key) => found.get(key) ?? found.set(key, find(key)).get(key)!;
}
