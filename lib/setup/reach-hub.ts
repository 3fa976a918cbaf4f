import type { Environment } from "../base/child-process.ts";
import { isKind, SkeinError } from "../base/errors.ts";
import { SECOND } from "../base/units.ts";
import { actorId, PERSON } from "../operation/actor.ts";
import { pathOf } from "../operation/hub/address.ts";
import { lineOf } from "../operation/hub/connection.ts";
import { ask } from "../operation/hub/http.ts";
import type { Location } from "../source/checkout.ts";
import { hasHub, openStore } from "../store/store.ts";
import { askTeam, logIn, nameFor } from "../team/connect.ts";
import { listRepositories } from "../team/repository-operations.ts";
import { localHubUrl, runningLocalHub, startLocalHub, stopLocalHub } from "./local-hub.ts";
import { hasStore } from "./place.ts";

/** In place of a URL. */
export const LOCAL = "local";

/** Has the hub running and this machine signed in to it, and says what to join there. */
export async function reachHub(
  { env, location }: { env: Environment; location: Location },
  hub: string,
  repository: string | undefined,
  readLink: () => string,
): Promise<{ hub: string; repository: string | undefined }> {
  const url = hub === LOCAL ? await reachLocalHub(env) : hub;
  if (hub !== LOCAL && !(await isSignedIn(env, hub))) {
    const link = readLink();
    if (!link.includes(`${hub}/join#`))
      throw new SkeinError("unauthorized", `you are not signed in to ${hub}, and gave no invitation to it`, {
        hint: "put its invitation link on standard input, or run `skein hub login` first",
      });
    await logIn(env, link);
  }
  const { storeDirectory, checkout } = location;
  const settings = hasStore(storeDirectory) ? openStore(storeDirectory).settings : undefined;
  const present = settings?.get("hub.url") === url ? settings.get("hub.repository") : undefined;
  // One's own hub serves all of one's projects, so a name that it lacks is a new one.
  return {
    hub: url,
    repository: repository ?? present ?? (hub === LOCAL ? nameFor(checkout.root) : undefined),
  };
}

async function reachLocalHub(env: Environment): Promise<string> {
  const running = runningLocalHub(env);
  if (running && (await isSignedIn(env, running.url))) return running.url;
  await stopLocalHub(env);
  const { url, link } = await startLocalHub(env);
  if (!(await isSignedIn(env, url))) await logIn(env, link);
  return url;
}

function isSignedIn(env: Environment, hub: string): Promise<boolean> {
  return askTeam(env, hub, listRepositories, {}).then(
    () => true,
    (error) => (isKind(error, "unauthorized") ? false : Promise.reject(error)),
  );
}

/** For `client doctor`. Nothing, without a hub. */
export async function hubFindings(
  env: Environment,
  directory: string,
): Promise<{ outcome: "pass" | "fail"; text: string; fix?: string }[]> {
  const store = openStore(directory, { lockTimeoutMs: 5 * SECOND });
  if (!hasHub(store)) return [];
  const hub = store.settings.get("hub.url");
  try {
    for (const actor of [PERSON, actorId("skein", "doctor")]) {
      const line = { ...(await lineOf({ store, env, actor })), session: undefined };
      await ask(line, pathOf("objects missing", line.repository), { ids: [] });
    }
    return [{ outcome: "pass", text: `the hub at ${hub} takes your token and your agents'` }];
  } catch (error) {
    if (!(error instanceof SkeinError)) throw error;
    const fix = hub === localHubUrl(env) ? "skein quickstart --hub local" : error.hint;
    return [{ outcome: "fail", text: error.message, fix: fix ?? "skein client connect" }];
  }
}
