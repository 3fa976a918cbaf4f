import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { toSkeinError } from "../base/errors.ts";
import { SECOND } from "../base/units.ts";
import { jobsOf } from "../team/jobs.ts";
import { type Job, takeTurn } from "../team/turns.ts";
import type { Hub } from "./hub.ts";

/** Also how long webhooks gather, so that a storm of them costs one read a second. */
const TICK_MS = SECOND;

/** Takes the turns that come due, until the returned function is called. */
export function startJobs(hub: Hub, log: (entry: object) => void): () => Promise<void> {
  const closing = new AbortController();
  const { signal } = closing;
  setMaxListeners(0, signal);
  const running = new Map<string, Promise<unknown>>();
  const report = (error: unknown, job?: Job): void => {
    const { kind: errorKind, message } = toSkeinError(error);
    log({
      level: "error",
      event: "job",
      job: job?.name,
      repository: job?.connection.repository,
      errorKind,
      error: message,
    });
  };

  function start(job: Job): void {
    const { repository, generation } = job.connection;
    const key = `${job.name} ${generation}`;
    if (running.has(key)) return;
    const turn = hub.storeOf(repository).then((store) => takeTurn(store, job, signal));
    running.set(
      key,
      turn.catch((error) => report(error, job)).finally(() => running.delete(key)),
    );
  }

  const loop = (async () => {
    while (!signal.aborted) {
      await jobsOf(hub).then((jobs) => jobs.forEach(start), report);
      await sleep(TICK_MS, undefined, { signal }).catch(() => {});
    }
    await Promise.all(running.values());
  })();
  return () => {
    closing.abort();
    return loop;
  };
}
