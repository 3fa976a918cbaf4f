import { SkeinError } from "../base/errors.ts";
import { DAY, HOUR } from "../base/units.ts";
import { openForge } from "../forge/connect.ts";
import type { Account, Forge, Permission, Project } from "../forge/forge.ts";
import type { Role } from "../operation/operation.ts";
import { KeySpace } from "../store/state/key-space.ts";
import type { Transaction } from "../store/state/transaction.ts";
import { accessOf, type ForgeConnection, forgeConnections, type HubServices } from "./connections.ts";
import { forgeRoles, lesser, members, type TeamEvent } from "./roster.ts";
import type { Job } from "./turns.ts";

/** A role that the forge has not confirmed for this long ends. */
const UNCONFIRMED_MS = DAY;

const ROLE_BY_PERMISSION: Record<Permission, Role | null> = {
  none: null,
  read: "reader",
  triage: "reader",
  write: "reviewer",
  maintain: "integrator",
};

/** By the forge's API and the account's number there. The login is only the last one seen. */
export const forgeAccounts = new KeySpace<{ member: string; login: string }>("forge-account");

export interface OpenProject extends Project {
  forge: Forge;
}

/** Refuses another repository that has taken the connected one's name. */
export async function openProject(
  hub: HubServices,
  connection: ForgeConnection,
  signal?: AbortSignal,
): Promise<OpenProject> {
  const forge = openForge(connection, await accessOf(hub, "forge", connection, signal));
  const project = await forge.project();
  if (project.id === connection.projectId) return { ...project, forge };
  throw new SkeinError("refused", `${connection.project} is no longer the repository that was connected`);
}

export function givesRoles({ clientId, highestRole }: ForgeConnection): boolean {
  return clientId !== undefined && highestRole !== null;
}

export async function roleOnForge(
  { forge, isPrivate }: OpenProject,
  { highestRole }: ForgeConnection,
  account: Account,
): Promise<Role | null> {
  const permission = await forge.permissionOf(account);
  // Anyone may read a public repository.
  const role = permission === "read" && !isPrivate ? null : ROLE_BY_PERMISSION[permission];
  return role && highestRole && lesser(role, highestRole);
}

/** Does nothing if the connection has changed, or the forge has been asked again, since `askedAt`. */
export async function recordForgeRole(
  tx: Transaction,
  { repository, generation }: ForgeConnection,
  member: string,
  role: Role | null,
  askedAt: number,
): Promise<void> {
  if ((await forgeConnections.get(tx, [repository]))?.generation !== generation) return;
  const known = await forgeRoles.get(tx, [repository, member]);
  if (known && known.askedAt > askedAt) return;
  forgeRoles.put(tx, [repository, member], { role, askedAt });
  if (role !== (known?.role ?? null)) emitRole(tx, repository, member, role);
}

export async function dropForgeRoles(
  tx: Transaction,
  repository: string,
  askedBefore = Number.POSITIVE_INFINITY,
): Promise<void> {
  for (const { parts, value } of await forgeRoles.list(tx, [repository])) {
    if (value.askedAt >= askedBefore) continue;
    forgeRoles.delete(tx, parts);
    if (value.role) emitRole(tx, repository, parts[1]!, null);
  }
}

function emitRole(tx: Transaction, repository: string, name: string, role: Role | null): void {
  const action = `became ${role ?? "none"} of ${repository} on its forge`;
  tx.emit<TeamEvent>({ type: "member", action, name, by: undefined });
}

/** Keeps members' roles in step with the forge, so that whoever loses access there loses it here. */
export function accessJob(hub: HubServices, connection: ForgeConnection): Job {
  const { state } = hub;
  async function askAboutEveryone(signal: AbortSignal): Promise<void> {
    const project = await openProject(hub, connection, signal);
    for (const { parts, value } of await state.read((reader) =>
      forgeAccounts.list(reader, [connection.apiUrl]),
    )) {
      const [member, askedAt] = await state.read(
        async (reader) => [await members.get(reader, [value.member]), reader.now] as const,
      );
      if (!member?.followsForge || member.isDisabled) continue;
      const role = await roleOnForge(project, connection, { id: Number(parts[1]), login: value.login });
      await state.transact((tx) => recordForgeRole(tx, connection, value.member, role, askedAt));
    }
  }
  return {
    name: "access",
    connection,
    everyMs: HOUR,
    run: ({ signal }) =>
      askAboutEveryone(signal).catch(async (error) => {
        if (!signal.aborted)
          await state.transact((tx) => dropForgeRoles(tx, connection.repository, tx.now - UNCONFIRMED_MS));
        throw error;
      }),
  };
}
