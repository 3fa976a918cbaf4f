import { basename } from "node:path";
import type { Environment } from "../base/child-process.ts";
import { isKind, SkeinError } from "../base/errors.ts";
import { writeOutputFile } from "../base/output-file.ts";
import { listSome } from "../base/text.ts";
import { SECOND } from "../base/units.ts";
import { dropMirroredTargets } from "../landing/target/team-branch.ts";
import type { Fields, Input } from "../operation/fields.ts";
import { hubAddress, pathOf } from "../operation/hub/address.ts";
import { asRequest } from "../operation/hub/call.ts";
import { mintToken } from "../operation/hub/connection.ts";
import { ask, bodyOf, type HubLine, post } from "../operation/hub/http.ts";
import { changeLogin, loginAt, savedLogins } from "../operation/hub/logins.ts";
import type { OperationContext } from "../operation/operation.ts";
import { repositoryIdentity } from "../store/create-store.ts";
import { editConfig } from "../store/edit-config.ts";
import { hasHub } from "../store/store.ts";
import { LONGEST_BACKUP_PAUSE_MS, startsLikeHubBackup } from "./backup.ts";
import { addRepository, listRepositories, type RepositoryView } from "./repository-operations.ts";
import { checkName } from "./roster.ts";
import type { SignedIn } from "./sign-in.ts";
import type { TeamOperation } from "./team-operation.ts";

const TIMEOUT_MS = 30 * SECOND;

export function anonymousLine(hub: string): HubLine {
  return { hub, timeoutMs: TIMEOUT_MS };
}

/** The hub that was named, else the store's, else the only one that this machine is signed in to. */
export function chooseHub(context: OperationContext, named: string | undefined): string {
  const chosen = named ?? storesHub(context);
  if (chosen) return hubAddress(chosen);
  const hubs = savedLogins(context.env).map(({ hub }) => hub);
  if (hubs.length === 1) return hubs[0]!;
  if (hubs.length > 1)
    throw new SkeinError("ambiguous", `you are signed in to ${listSome(hubs)}`, {
      hint: "name one with --hub",
    });
  throw new SkeinError("unauthorized", "you are not signed in to any hub", { hint: "run `skein hub login`" });
}

function storesHub(context: OperationContext): string | undefined {
  try {
    return context.store.settings.get("hub.url");
  } catch (error) {
    if (isKind(error, "no_store")) return undefined;
    throw error;
  }
}

export async function askTeam<Declared extends Fields, Result>(
  env: Environment,
  hub: string,
  { name, input: fields, isSlow }: TeamOperation<Declared, Result>,
  input: Partial<Input<Declared>>,
): Promise<Result> {
  return ask(
    { hub, token: loginAt(env, hub).token, timeoutMs: isSlow ? LONGEST_BACKUP_PAUSE_MS : TIMEOUT_MS },
    pathOf(name),
    asRequest(fields, input),
  );
}

export function invitationLink(hub: string, invitation: string): string {
  return `${hub}/join#${invitation}`;
}

/** Spends an invitation link, and saves the sign-in. */
export async function logIn(
  env: Environment,
  link: string,
  name?: string,
): Promise<{ hub: string; member: string }> {
  const [, address, invitation] = /(https?:\/\/\S+)\/join#(skein_[\w-]+)/.exec(link) ?? [];
  if (!address)
    throw new SkeinError("bad_input", "that is not an invitation link, which looks like URL/join#CODE");
  const hub = hubAddress(address);
  return saveSignIn(env, hub, () => ask(anonymousLine(hub), pathOf("hub login"), { invitation, name }));
}

export async function saveSignIn(
  env: Environment,
  hub: string,
  signIn: () => Promise<SignedIn>,
): Promise<{ hub: string; member: string }> {
  // Saving is tried first, so that a home that cannot be written does not cost an invitation.
  await changeLogin(env, hub, (current) => current);
  const { member, token } = await signIn();
  await changeLogin(env, hub, () => ({ hub, member, token, tokens: [] }));
  return { hub, member };
}

/** An earlier backup of that name is replaced only by a whole one. Returns its size. */
export function downloadBackup(env: Environment, hub: string, file: string): Promise<number> {
  const line = { hub, token: loginAt(env, hub).token, timeoutMs: LONGEST_BACKUP_PAUSE_MS };
  return writeOutputFile(
    file,
    { what: "a hub's backup", mode: 0o600, recognises: startsLikeHubBackup },
    async (write) => {
      let size = 0;
      for await (const chunk of bodyOf(line, await post(line, pathOf("hub backup"), ""))) {
        write(chunk);
        size += chunk.length;
      }
      return size;
    },
  );
}

export interface Connection extends RepositoryView {
  hub: string;
  isNew: boolean;
}

/** Joins a store to one of a hub's repositories. An administrator's first checkout adds the repository. */
export async function connectStore(
  context: OperationContext,
  hub: string,
  named?: string,
): Promise<Connection> {
  const { store, env, checkout } = context;
  const identity = await repositoryIdentity(store);
  const { repositories } = await askTeam(env, hub, listRepositories, {});
  const name = checkName(
    named ?? repositories.find((each) => each.identity === identity)?.name ?? nameFor(checkout.root),
    "repository",
  );
  const existing = repositories.find((each) => each.name === name);
  // A clone under another directory name must not quietly start a repository of its own.
  if (!existing && !named && repositories.length > 0) {
    throw new SkeinError(
      "ambiguous",
      `the hub has ${listSome(repositories.map((each) => each.name))}, but no ${name}`,
      {
        hint: "name the one to join, or a new one, with --repository",
      },
    );
  }
  const repository = existing ?? (await askTeam(env, hub, addRepository, { name, identity }));
  for (const kind of ["person", "agent"] as const) await mintToken(env, anonymousLine(hub), name, kind);
  await disconnectStore(context);
  await editConfig(store, { key: "hub.repository", value: name });
  await editConfig(store, { key: "hub.identity", value: repository.identity });
  await editConfig(store, { key: "hub.url", value: hub });
  return { ...repository, hub, isNew: !existing };
}

export async function disconnectStore(context: Pick<OperationContext, "store" | "actor">): Promise<void> {
  const { store } = context;
  if (hasHub(store)) await dropMirroredTargets(context);
  for (const key of ["hub.url", "hub.identity", "hub.repository"])
    await editConfig(store, { key, value: undefined, existing: "all" });
}

export function nameFor(root: string): string {
  return basename(root)
    .toLowerCase()
    .replace(/[^a-z0-9._-]+/g, "-")
    .replace(/^[._-]+/, "");
}
