// Work that a hub does by itself. Of several hubs on one database, one at a time takes a turn at each job.
import { randomUUID } from "node:crypto";
import { type SkeinError, toSkeinError } from "../base/errors.ts";
import { MINUTE, SECOND } from "../base/units.ts";
import { isInForce, LeaseSpace } from "../store/lease.ts";
import { KeySpace } from "../store/state/key-space.ts";
import type { State } from "../store/state/state.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";
import type { Store } from "../store/store.ts";
import type { ServiceConnection } from "./connections.ts";

const LEASE_MS = 10 * SECOND;
const LONGEST_BACKOFF_MS = 5 * MINUTE;

export type JobName = "pulls" | "reports" | "access" | "slack";

export interface Job {
  name: JobName;
  connection: ServiceConnection;
  everyMs: number;
  /** Spares a turn that would find nothing to do. */
  isIdle?(store: Store): Promise<boolean>;
  run(turn: Turn): Promise<void>;
}

export interface Turn {
  state: State;
  signal: AbortSignal;
  /** Reports a failure of one part of the work, which does not put off the next turn. */
  warn(problem: SkeinError): void;
  /** Fails as `stale` once another hub has taken over, or the connection has changed. */
  transact<Result>(decide: (tx: Transaction) => Promise<Result>): Promise<Result>;
}

export interface Schedule {
  generation: number;
  dueAt: number;
  /** After a failure, not even a webhook brings the next turn forward. */
  notBefore: number;
  failures: number;
  doneAt?: number | undefined;
  /** The latest, even if a turn has succeeded since. */
  problem?: string | undefined;
  problemAt?: number | undefined;
}

/** By job, in the repository's State, so that one transaction checks the fence and writes what was read. */
const turns = new LeaseSpace<null>("live/turn");
export const schedules = new KeySpace<Schedule>("live/schedule");

/** Makes a job due, even if a turn at it has begun. */
export async function bringForward(tx: Transaction, name: JobName, delayMs = 0): Promise<void> {
  const schedule = await schedules.get(tx, [name]);
  if (schedule) schedules.put(tx, [name], { ...schedule, dueAt: Math.min(schedule.dueAt, tx.now + delayMs) });
}

/** Ends a turn that was taken under older settings. */
export async function resetJob(tx: Transaction, name: JobName, generation: number): Promise<void> {
  if (((await schedules.get(tx, [name]))?.generation ?? 0) >= generation) return;
  schedules.put(tx, [name], { generation, dueAt: 0, notBefore: 0, failures: 0 });
  turns.delete(tx, [name]);
}

/** How long to wait after some failures in a row, or as long as the service asked. */
export function backoff(failures: number, { details }: SkeinError): number {
  return Math.max(
    Math.min(SECOND * 2 ** (failures - 1), LONGEST_BACKOFF_MS),
    Number(details?.retryAfterMs ?? 0),
  );
}

async function isDue(state: StateReader, { name, connection }: Job): Promise<boolean> {
  const [schedule, lease] = [await schedules.get(state, [name]), await turns.get(state, [name])];
  if (schedule?.generation !== connection.generation)
    return (schedule?.generation ?? 0) < connection.generation;
  // A lease that has lapsed is a turn that was never finished.
  return lease ? !(await isInForce(state, lease)) : Math.max(schedule.dueAt, schedule.notBefore) <= state.now;
}

/** Runs the job if it is due and no other hub is at it. Rejects with what went wrong. */
export async function takeTurn(store: Store, job: Job, closing: AbortSignal): Promise<void> {
  const { state } = store;
  if (!(await state.read((reader) => isDue(reader, job))) || (await job.isIdle?.(store))) return;
  const key = [job.name];
  const claim = { holder: randomUUID(), term: { ttlMs: LEASE_MS }, data: null };
  const lease = await state.transact(async (tx) => {
    if (!(await isDue(tx, job))) return undefined;
    await resetJob(tx, job.name, job.connection.generation);
    schedules.put(tx, key, { ...(await schedules.get(tx, key))!, dueAt: tx.now + job.everyMs });
    return turns.acquire(tx, key, claim);
  });
  if (!lease) return;

  const transact: Turn["transact"] = (decide) =>
    state.transact(async (tx) => {
      await turns.verify(tx, key, lease.fence);
      return decide(tx);
    });
  const ended = new AbortController();
  const end = (): void => ended.abort();
  closing.addEventListener("abort", end);
  if (closing.aborted) end();
  const renewal = setInterval(() => transact((tx) => turns.acquire(tx, key, claim)).catch(end), LEASE_MS / 3);
  let warning: SkeinError | undefined;
  const warn = (problem: SkeinError): void => {
    warning = problem;
  };
  const failure = await job
    .run({ state, signal: ended.signal, warn, transact })
    .then(() => undefined, toSkeinError);
  clearInterval(renewal);
  closing.removeEventListener("abort", end);

  const isCounted = await state.transact(async (tx) => {
    if ((await turns.get(tx, key))?.fence !== lease.fence) return false;
    turns.delete(tx, key);
    const schedule = (await schedules.get(tx, key))!;
    const wasCutShort = failure && (ended.signal.aborted || failure.kind === "stale");
    const problem = failure ?? warning;
    const noted = problem ? { ...schedule, problem: problem.message, problemAt: tx.now } : schedule;
    schedules.put(tx, key, wasCutShort ? { ...schedule, dueAt: 0 } : afterTurn(noted, failure, tx.now));
    return !wasCutShort;
  });
  if (isCounted && (failure ?? warning)) throw failure ?? warning;
}

function afterTurn(schedule: Schedule, failure: SkeinError | undefined, now: number): Schedule {
  if (!failure) return { ...schedule, failures: 0, doneAt: now };
  const failures = schedule.failures + 1;
  return {
    ...schedule,
    failures,
    dueAt: 0,
    notBefore: now + backoff(failures, failure),
  };
}
