// Open pull requests as holders of the files that they change. A hub reads them from its forge.
import type { ForgeKind, PullRequest } from "../forge/forge.ts";
import type { ActorId } from "../operation/actor.ts";
import { isInForce } from "../store/lease.ts";
import { KeySpace } from "../store/state/key-space.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";
import { holds } from "./holds.ts";

export interface KnownPull extends PullRequest {
  kind: ForgeKind;
  /** None are kept once it has ended. */
  paths: string[];
  /** Whether those are all that it changes, the first of too many, or as they were when they could last be read. */
  extent: "whole" | "first" | "stale";
  recordedAt: number;
}

/** By number. One that has ended stays for a while, so that a late answer cannot open it again. */
export const pulls = new KeySpace<KnownPull>("live/pull");
/** By path and number. */
const pullsByPath = new KeySpace<true>("live/pull-path");

export async function savePull(tx: Transaction, pull: KnownPull): Promise<void> {
  const isOpen = pull.state === "open";
  const [before, after] = [(await pulls.get(tx, [pull.number]))?.paths, isOpen ? pull.paths : []].map(
    (paths) => new Set(paths),
  );
  for (const path of before!) if (!after!.has(path)) pullsByPath.delete(tx, [path, pull.number]);
  for (const path of after!) if (!before!.has(path)) pullsByPath.put(tx, [path, pull.number], true);
  pulls.put(tx, [pull.number], { ...pull, paths: [...after!] });
}

export function dropPull(tx: Transaction, { number, paths }: KnownPull): void {
  for (const path of paths) pullsByPath.delete(tx, [path, number]);
  pulls.delete(tx, [number]);
}

export async function agentsOn(state: StateReader, pull: KnownPull): Promise<Map<ActorId, string[]>> {
  const agents = new Map<ActorId, string[]>();
  for (const path of pull.paths)
    for (const { value: lease } of await holds.list(state, [path]))
      if (await isInForce(state, lease))
        agents.set(lease.holder, [...(agents.get(lease.holder) ?? []), path]);
  return agents;
}

export async function pullsOn(state: StateReader, path: string): Promise<KnownPull[]> {
  const rows = await pullsByPath.list(state, [path]);
  return Promise.all(rows.map(async ({ parts }) => (await pulls.get(state, [parts[1]!]))!));
}
