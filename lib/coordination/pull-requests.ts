// At a hub, an open pull request holds the files that it changes as an intent does: it earns notes, never a refusal.
import type { ForgeKind, PullRequest } from "../forge/forge.ts";
import type { ActorId } from "../operation/actor.ts";
import { KeySpace } from "../store/state/key-space.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";
import type { Intender } from "./findings.ts";
import { type Presence, sessions } from "./sessions.ts";

const MOST_NAMED = 3;
const MOST_ROWS = 1000;

export interface KnownPull extends PullRequest {
  kind: ForgeKind;
  /** None are kept once it has ended. */
  paths: string[];
  /** Whether those are all that it changes, the first of too many, or as they were when they could last be read. */
  extent: "whole" | "first" | "stale";
  recordedAt: number;
}

export interface PullHolder {
  holder: ActorId;
  task: string | undefined;
  /** An agent on this branch is working on the request itself. */
  branch: string | undefined;
}

/** By number. One that has ended stays for a while, so that a late answer cannot open it again. */
export const pulls = new KeySpace<KnownPull>("live/pull");
/** By path and number. */
const pullsByPath = new KeySpace<PullHolder>("live/pull-path");

/** Anyone can open one from a fork, so its title reaches no agent, and calling its branch `main` hides it from none. */
export function holderOf({ kind, number, title, branch, base, isFromFork }: KnownPull): PullHolder {
  return {
    holder: `${kind === "github" ? "pull" : "merge"}-request:${number}`,
    task: isFromFork ? undefined : title,
    branch: branch === base ? undefined : branch,
  };
}

/** "pull request #7", if the holder is one. */
export function nameOfPull(holder: ActorId): string | undefined {
  const [, word, number] = /^(pull|merge)-request:(\d+)$/.exec(holder) ?? [];
  return word && `${word} request ${word === "pull" ? "#" : "!"}${number}`;
}

export function isOwnPull({ branch }: PullHolder, own: string | undefined): boolean {
  return branch !== undefined && branch === own;
}

export async function savePull(tx: Transaction, pull: KnownPull): Promise<void> {
  const earlier = await pulls.get(tx, [pull.number]);
  if (earlier) dropPull(tx, earlier);
  const [paths, holder] = [pull.state === "open" ? pull.paths : [], holderOf(pull)];
  for (const path of paths) pullsByPath.put(tx, [path, pull.number], holder);
  pulls.put(tx, [pull.number], { ...pull, paths });
}

export function dropPull(tx: Transaction, { number, paths }: KnownPull): void {
  for (const path of paths) pullsByPath.delete(tx, [path, number]);
  pulls.delete(tx, [number]);
}

/** The newest few that change `path`; with `below`, also anything inside it. */
export async function pullsOn(
  state: StateReader,
  { actor, member, branch }: Presence,
  path: string,
  below = false,
): Promise<Intender[]> {
  // Only a hub has any.
  if (member === undefined) return [];
  const rows = await pullsByPath.list(state, [path], { reverse: true, limit: MOST_NAMED + 1 });
  if (below) rows.push(...(await pullsByPath.listBelow(state, path, { limit: MOST_ROWS })));
  if (rows.length === 0) return [];
  const own = branch ?? (await sessions.get(state, [actor]))?.data.branch;
  const found = new Map<ActorId, Intender>();
  for (const { parts, value } of rows.sort((left, right) => Number(right.parts[1]) - Number(left.parts[1]))) {
    const { holder, task } = value;
    if (!found.has(holder) && !isOwnPull(value, own))
      found.set(holder, { holder, task, checkout: "", scope: parts[0]! });
  }
  return [...found.values()].slice(0, MOST_NAMED);
}

/** Every open one, by the paths that it changes. */
export function byPath(known: readonly KnownPull[]): Map<string, KnownPull[]> {
  const found = new Map<string, KnownPull[]>();
  for (const pull of known)
    for (const path of pull.paths) if (!found.get(path)?.push(pull)) found.set(path, [pull]);
  return found;
}
