import { SkeinError } from "../base/errors.ts";
import type { StateReader } from "../store/state/transaction.ts";
import { forgeConnections, slackConnections } from "./connections.ts";
import {
  forgeRoles,
  members,
  noRepository,
  type Repository,
  repositories,
  repositoryRoles,
  type TeamEvent,
} from "./roster.ts";
import { teamOperation } from "./team-operation.ts";
import { dropToken, tokensOf } from "./tokens.ts";
import { keepUpHub, purgeRepository, removedSpaces } from "./upkeep.ts";
import { secrets } from "./vault.ts";

const NAME = { type: "string", positional: true, required: true, help: "its name at the hub" } as const;

export const collectHubGarbage = teamOperation({
  name: "hub gc",
  summary: "Do now the upkeep that a hub does once a day",
  role: "administrator",
  isSlow: true,
  input: { prune: { type: "duration", help: "delete objects that have been unused for this long" } },
  decide: ({ hub }, { prune }) => keepUpHub(hub.database, prune),
});

export const purgeAtHub = teamOperation({
  name: "hub repo purge",
  summary: "Erase files from a repository's checkpoints, drafts of changes and pushes",
  role: "administrator",
  isSlow: true,
  input: {
    name: NAME,
    paths: {
      type: "path",
      positional: true,
      list: true,
      required: true,
      value: "PATH",
      help: "a file or directory",
    },
  },
  async decide({ hub, state, login }, { name, paths }) {
    if (paths.length === 0 || paths.includes(""))
      throw new SkeinError("usage", "name a file or a directory to purge, not the whole repository");
    const { space } = await state.transact(async (tx) => {
      tx.emit<TeamEvent>({ type: "repository", action: "purged", name, by: login.member });
      return repositoryNamed(tx, name);
    });
    return purgeRepository(hub.database, space, paths);
  },
});

export const removeRepository = teamOperation({
  name: "hub repo remove",
  summary: "Delete a repository, with its work, changes, objects, roles and tokens",
  role: "administrator",
  isSlow: true,
  input: { name: NAME, yes: { type: "boolean", short: "y", help: "delete it, for good" } },
  async decide({ hub, state, login }, { name, yes }) {
    const space = await state.transact(async (tx) => {
      const { space } = await repositoryNamed(tx, name);
      if (!yes)
        throw new SkeinError("usage", `this would delete all that the hub keeps of ${name}, for good`, {
          hint: "save it with `skein hub backup FILE`, and run this again with --yes",
        });
      // Nothing of it may pass to a later repository of the same name.
      for (const { parts } of await members.list(tx)) {
        repositoryRoles.delete(tx, [parts[0]!, name]);
        for (const token of await tokensOf(tx, parts[0]!))
          if (token.repository === name) dropToken(tx, token);
      }
      for (const each of [repositories, forgeConnections, slackConnections, forgeRoles, secrets])
        for (const { parts } of await each.list(tx, [name])) each.delete(tx, parts);
      removedSpaces.put(tx, [space], tx.now);
      tx.emit<TeamEvent>({ type: "repository", action: "removed", name, by: login.member });
      return space;
    });
    await hub.database.remove(space);
    return { name };
  },
});

async function repositoryNamed(state: StateReader, name: string): Promise<Repository> {
  return (await repositories.get(state, [name])) ?? Promise.reject(noRepository(name));
}
