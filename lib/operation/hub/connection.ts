import type { Environment } from "../../base/child-process.ts";
import { SkeinError } from "../../base/errors.ts";
import { HOUR } from "../../base/units.ts";
import { isPerson } from "../actor.ts";
import type { OperationContext } from "../operation.ts";
import { hubAddress, pathOf } from "./address.ts";
import { ask, type HubLine } from "./http.ts";
import { changeLogin, loginAt, type SavedToken } from "./logins.ts";
import { repeatIfCutOff } from "./repeat.ts";
import type { RepositoryLine } from "./transfer.ts";

/** The way to a connected store's hub. An agent's session gets a token that can never approve or land. */
export async function lineOf({
  store,
  env,
  actor,
}: Pick<OperationContext, "store" | "env" | "actor">): Promise<RepositoryLine> {
  const repository = store.settings.get("hub.repository");
  if (!/^\w[\w.-]*$/.test(repository))
    throw new SkeinError("bad_input", "hub.repository does not name a repository", {
      hint: "run `skein client connect`",
    });
  const line = { hub: hubAddress(store.settings.get("hub.url")), repository, timeoutMs: store.lockTimeoutMs };
  const token =
    env.SKEIN_HUB_TOKEN?.trim() || (await savedToken(env, line, isPerson(actor) ? "person" : "agent"));
  return { ...line, token, session: isPerson(actor) ? undefined : actor };
}

/** One that has run out is replaced. One that was revoked is not: that takes `client connect`. */
async function savedToken(env: Environment, line: RepositoryLine, kind: SavedToken["kind"]): Promise<string> {
  const saved = loginAt(env, line.hub).tokens.find(
    (each) => each.repository === line.repository && each.kind === kind,
  );
  return saved && saved.expires > Date.now() + HOUR
    ? saved.token
    : mintToken(env, line, line.repository, kind);
}

export async function mintToken(
  env: Environment,
  line: HubLine,
  repository: string,
  kind: SavedToken["kind"],
): Promise<string> {
  const { token, expires } = await repeatIfCutOff(() =>
    ask<{ token: string; expires: number }>(
      { ...line, token: loginAt(env, line.hub).token },
      pathOf("hub token create"),
      { repository, agent: kind === "agent", tied: true },
    ),
  );
  await changeLogin(env, line.hub, (login) => {
    const others = login?.tokens.filter((each) => each.repository !== repository || each.kind !== kind) ?? [];
    return login && { ...login, tokens: [...others, { repository, kind, token, expires }] };
  });
  return token;
}
