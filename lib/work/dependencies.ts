import { SkeinError } from "../base/errors.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";
import { NOTHING } from "./fields.ts";
import { byDependency, findWork, items, nameOfWork, saveWork, type Work, workAt } from "./items.ts";

const MOST_DEPENDENCIES = 64;

/** Replaces what the work depends on. */
export async function withDependencies(state: StateReader, work: Work, names: string[]): Promise<Work> {
  if (names.length > MOST_DEPENDENCIES)
    throw new SkeinError("limit", `work depends on at most ${MOST_DEPENDENCIES} others`);
  const others = new Map<number, Work>();
  for (const name of names.filter((each) => each !== NOTHING)) {
    const other = await findWork(state, name);
    others.set(other.id, other);
  }
  await refuseCycle(state, work, [...others.keys()]);
  const waitingOn = [...others.values()].filter(({ outcome }) => outcome !== "completed").map(({ id }) => id);
  return { ...work, dependsOn: [...others.keys()], waitingOn };
}

/** Walks the work's dependents, of which new work has none. */
async function refuseCycle(state: StateReader, work: Work, wanted: readonly number[]): Promise<void> {
  const reachedFrom = new Map<number, number | undefined>([[work.id, undefined]]);
  for (const id of reachedFrom.keys()) {
    if (wanted.includes(id)) {
      const cycle = [work.id];
      for (let at: number | undefined = id; at !== undefined; at = reachedFrom.get(at)) cycle.push(at);
      throw new SkeinError("conflict", `that would be a cycle: ${cycle.map(nameOfWork).join(" needs ")}`);
    }
    for (const { value } of await byDependency.list(state, [id]))
      if (!reachedFrom.has(value)) reachedFrom.set(value, id);
  }
}

/** Call once the work has been finished or reopened. Returns the ids that now wait on nothing. */
export async function updateDependents(tx: Transaction, id: number): Promise<number[]> {
  const isDone = (await items.get(tx, [id]))!.outcome === "completed";
  const freed: number[] = [];
  for (const other of await workAt(tx, await byDependency.list(tx, [id]))) {
    const waitingOn = other.dependsOn.filter((each) =>
      each === id ? !isDone : other.waitingOn.includes(each),
    );
    await saveWork(tx, { ...other, waitingOn });
    if (waitingOn.length === 0 && !other.outcome) freed.push(other.id);
  }
  return freed;
}
