import type { Environment } from "../base/child-process.ts";
import { isKind, SkeinError } from "../base/errors.ts";
import type { ForgeAddress } from "../forge/forge.ts";
import type { Access } from "../forge/transport.ts";
import type { Role } from "../operation/operation.ts";
import type { Database } from "../store/databases/database.ts";
import { KeySpace } from "../store/state/key-space.ts";
import type { State } from "../store/state/state.ts";
import type { StateReader } from "../store/state/transaction.ts";
import type { Store } from "../store/store.ts";
import type { Vault } from "./vault.ts";

/** What a hub lends to whatever talks to a forge or to Slack. */
export interface HubServices {
  readonly database: Database;
  /** The hub's own. */
  readonly state: State;
  readonly vault: Vault;
  /** For its proxy settings. */
  readonly env: Environment;
  storeOf(repository: string): Promise<Store>;
}

export interface ServiceConnection {
  repository: string;
  apiUrl: string;
  /** Rises with each change, so that work begun under older settings is thrown away. */
  generation: number;
}

export interface ForgeConnection extends ServiceConnection, ForgeAddress {
  projectId: number;
  since: number;
  pollMs: number;
  comment: boolean;
  status: boolean;
  hasWebhook: boolean;
  /** Of the OAuth application, if people may sign in through this forge. */
  clientId: string | undefined;
  /** The most that access on the forge gives. */
  highestRole: Role | null;
}

export interface SlackConnection extends ServiceConnection {
  channel: string | undefined;
  members: { name: string; slackId: string }[];
  /** The repository's cursor when it was connected. */
  after: number;
}

/** By repository. */
export const forgeConnections = new KeySpace<ForgeConnection>("forge-connection");
export const slackConnections = new KeySpace<SlackConnection>("slack-connection");

export async function allOf<Value>(state: StateReader, space: KeySpace<Value>): Promise<Value[]> {
  return (await space.list(state)).map(({ value }) => value);
}

export async function accessOf(
  { state, vault, env }: HubServices,
  use: "forge" | "slack",
  { repository, apiUrl }: ServiceConnection,
  signal?: AbortSignal,
): Promise<Access> {
  const token = await state.read((reader) => vault.get(reader, [repository, use, apiUrl]));
  if (token) return { token, env, signal };
  const command = `skein hub ${use === "forge" ? "repo" : use} connect`;
  throw new SkeinError("refused", `its token is not in a backup: run \`${command}\` again`);
}

/** For a `catch`: another service's failure is for the caller to hear, where the hub's own goes only to its log. */
export function theirFailure(error: unknown): never {
  if (!isKind(error, "io", "pending", "limit")) throw error;
  throw new SkeinError("unreachable", error.message, { hint: error.hint });
}
