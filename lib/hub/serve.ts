import type { Environment } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import type { Input } from "../operation/fields.ts";
import { hubAddress } from "../operation/hub/address.ts";
import { invitationLink } from "../team/connect.ts";
import { firstRunInvitation } from "../team/sign-in.ts";
import { Hub } from "./hub.ts";
import { openPlace } from "./place.ts";
import { startJobs } from "./run-jobs.ts";
import { runUpkeep } from "./run-upkeep.ts";
import type { SERVE_OPTIONS } from "./serve-options.ts";
import { listen } from "./server.ts";

export interface Announcement {
  url: string;
  /** The first-run link, while the hub has no member. */
  link: string | undefined;
}

/** Runs a hub until a signal asks it to stop. */
export async function serveHub(
  env: Environment,
  options: Input<typeof SERVE_OPTIONS>,
  announce: (announcement: Announcement) => void,
  write: (entry: object) => void,
): Promise<void> {
  const { port, rate, verbose: isVerbose } = options;
  if (port > 65_535 || rate < 1)
    throw new SkeinError("usage", "a port is at most 65535, and a rate at least 1");
  const publicUrl = options.url && hubAddress(options.url);
  const log = (entry: object): void => write({ time: new Date().toISOString(), ...entry });
  const stopped = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, resolve);
  });

  const { database, key, signAs } = await openPlace(env, options);
  try {
    const hub = await Hub.open(database, key, env);
    const invitation = await firstRunInvitation(hub.state, options.newAdmin);
    const host = options.public ? "0.0.0.0" : "127.0.0.1";
    const server = await listen(hub, { host, port, rate, isVerbose, log });
    const url = publicUrl || server.url;
    signAs(`the hub at ${url}, process ${process.pid}`);
    announce({ url, link: invitation && invitationLink(url, invitation) });
    log({ level: "info", event: "started", url, host });
    const stopJobs = startJobs(hub, log);
    const closing = new AbortController();
    void runUpkeep(hub, log, closing.signal);
    log({ level: "info", event: "stopping", signal: await stopped });
    closing.abort();
    await Promise.all([server.close(), stopJobs()]);
  } finally {
    await database.close();
  }
  log({ level: "info", event: "stopped" });
}
