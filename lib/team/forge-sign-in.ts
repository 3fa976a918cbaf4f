// The hub's side of signing in through a forge. It keeps nothing between the steps, so any hub can take each.
import { SkeinError, toSkeinError } from "../base/errors.ts";
import { listSome, plainLine, quoted } from "../base/text.ts";
import { openForge } from "../forge/connect.ts";
import { type DeviceCode, DeviceFlow, type Waiting } from "../forge/device-flow.ts";
import type { Account } from "../forge/forge.ts";
import type { Fields, Input } from "../operation/fields.ts";
import type { Role } from "../operation/operation.ts";
import type { Transaction } from "../store/state/transaction.ts";
import {
  accessOf,
  allOf,
  type ForgeConnection,
  forgeConnections,
  type HubServices,
  theirFailure,
} from "./connections.ts";
import { forgeAccounts, givesRoles, openProject, recordForgeRole, roleOnForge } from "./forge-roles.ts";
import { enrol, MEMBER_FIELDS, viewOf } from "./member-operations.ts";
import { members, type TeamEvent } from "./roster.ts";
import { type SignedIn, signIn } from "./sign-in.ts";
import { teamOperation } from "./team-operation.ts";
import { newSecret } from "./tokens.ts";

export const FORGE_CHOICE = {
  via: { type: "string", value: "HOST", help: "the forge, where the hub has several" },
} as const satisfies Fields;

export const DEVICE_FIELDS = {
  deviceCode: { type: "string", required: true, help: "what beginning the sign-in gave" },
  ...FORGE_CHOICE,
} as const satisfies Fields;

const hostOf = ({ apiUrl }: ForgeConnection): string => new URL(apiUrl).host.replace(/^api\./, "");

/** The connections to one forge that let people sign in. */
async function chooseForge({ state }: HubServices, via: string | undefined): Promise<ForgeConnection[]> {
  const offered = (await state.read((reader) => allOf(reader, forgeConnections))).filter(
    ({ clientId }) => clientId,
  );
  if (offered.length === 0)
    throw new SkeinError("unsupported", "this hub has no sign-in through a forge", {
      hint: "ask an administrator for an invitation, or to run `skein hub repo connect --client-id ID`",
    });
  const chosen = offered.filter((each) => via === undefined || via === hostOf(each));
  if (new Set(chosen.map(hostOf)).size === 1)
    return chosen.filter(({ apiUrl }) => apiUrl === chosen[0]!.apiUrl);
  throw new SkeinError(
    "ambiguous",
    `this hub signs people in through ${listSome([...new Set(offered.map(hostOf))])}`,
    {
      hint: "name one with --via",
    },
  );
}

function flowOf({ env }: HubServices, [connection]: ForgeConnection[]): DeviceFlow {
  return new DeviceFlow(connection!, connection!.clientId!, env);
}

export async function beginForgeSignIn(
  hub: HubServices,
  { via }: Input<typeof FORGE_CHOICE>,
): Promise<DeviceCode> {
  return flowOf(hub, await chooseForge(hub, via))
    .begin()
    .catch(theirFailure);
}

export async function finishForgeSignIn(
  hub: HubServices,
  { deviceCode, via }: Input<typeof DEVICE_FIELDS>,
): Promise<SignedIn | { waiting: Waiting }> {
  const connections = await chooseForge(hub, via);
  const account = await flowOf(hub, connections).whoAnswered(deviceCode).catch(theirFailure);
  if (typeof account === "string") return { waiting: account };

  const askedAt = await hub.state.read(async ({ now }) => now);
  const roles = new Map<ForgeConnection, Role | null>();
  let failure: SkeinError | undefined;
  await Promise.all(
    connections.filter(givesRoles).map(async (connection) => {
      try {
        roles.set(connection, await roleOnForge(await openProject(hub, connection), connection, account));
      } catch (error) {
        failure = toSkeinError(error);
      }
    }),
  );

  const [secret, key] = [newSecret(), [connections[0]!.apiUrl, account.id]];
  const signedIn = await hub.state.transact(async (tx) => {
    const hasAccess = [...roles.values()].some(Boolean);
    const name =
      (await forgeAccounts.get(tx, key))?.member ?? (hasAccess ? await join(tx, account) : undefined);
    const member = name === undefined ? undefined : await members.get(tx, [name]);
    if (!name || !member || member.isDisabled) return undefined;
    forgeAccounts.put(tx, key, { member: name, login: account.login });
    if (!member.followsForge) return signIn(tx, name, secret);
    for (const [connection, role] of roles) await recordForgeRole(tx, connection, name, role, askedAt);
    return hasAccess ? signIn(tx, name, secret) : undefined;
  });
  if (signedIn) return signedIn;
  // As `io` it goes to the log alone: a stranger must not learn a repository's name from it.
  if (failure) throw new SkeinError("io", `cannot ask the forge about an account: ${failure.message}`);
  throw new SkeinError(
    "forbidden",
    `${plainLine(account.login)} has no access to any repository of this hub`,
    {
      hint: "ask for access on the forge, or ask an administrator to run `skein hub member link`",
    },
  );
}

/** The number is part of the name, so that choosing a login wins nobody a name that others know someone else by. */
async function join(tx: Transaction, { id, login }: Account): Promise<string> {
  const stem = login
    .toLowerCase()
    .replace(/^[^a-z0-9]+|[^a-z0-9._-]/g, "")
    .slice(0, 40);
  const name = `${stem || "user"}-${id}`;
  if (await members.get(tx, [name]))
    throw new SkeinError("conflict", `the hub has another member ${name}`, {
      hint: "ask an administrator to run `skein hub member link`",
    });
  members.put(tx, [name], { role: null, since: tx.now, isDisabled: false, followsForge: true });
  tx.emit<TeamEvent>({ type: "member", action: "joined through a forge", name, by: undefined });
  return name;
}

export const linkMember = teamOperation({
  name: "hub member link",
  summary: "Let a forge's account sign in as a member",
  role: "administrator",
  input: {
    ...MEMBER_FIELDS,
    login: {
      type: "string",
      positional: true,
      required: true,
      help: "the account's present name on the forge",
    },
    ...FORGE_CHOICE,
  },
  async decide({ hub, login: { member: by } }, { login, via, ...terms }) {
    const connection = (await chooseForge(hub, via))[0]!;
    const forge = openForge(connection, await accessOf(hub, "forge", connection));
    const account = await forge.accountNamed(login.replace(/^@/, "")).catch(theirFailure);
    if (!account) throw new SkeinError("not_found", `${hostOf(connection)} has no account ${quoted(login)}`);
    const { name } = terms;
    return hub.state.transact(async (tx) => {
      const key = [connection.apiUrl, account.id];
      const linked = (await forgeAccounts.get(tx, key))?.member ?? name;
      if (linked !== name && !(await members.get(tx, [linked]))?.isDisabled)
        throw new SkeinError("conflict", `${quoted(login)} signs in as ${linked} already`, {
          hint: `first run \`skein hub member set ${linked} --disable\``,
        });
      await enrol(tx, terms, by);
      // A member has one account on a forge, so linking again corrects a mistake.
      for (const { parts, value } of await forgeAccounts.list(tx, [connection.apiUrl]))
        if (value.member === name) forgeAccounts.delete(tx, parts);
      forgeAccounts.put(tx, key, { member: name, login: account.login });
      tx.emit<TeamEvent>({ type: "member", action: `linked to account ${account.id}`, name, by });
      return { member: await viewOf(tx, name), account };
    });
  },
});
