import { randomBytes } from "node:crypto";
import { SkeinError } from "../base/errors.ts";
import type { Role } from "../operation/operation.ts";
import { checkName, repositories, roleIn, type TeamEvent } from "./roster.ts";
import { teamOperation } from "./team-operation.ts";

export interface RepositoryView {
  name: string;
  identity: string;
  /** The caller's. */
  role: Role;
}

export const addRepository = teamOperation({
  name: "hub repo add",
  summary: "Give the hub a repository",
  role: "administrator",
  input: {
    name: { type: "string", positional: true, required: true, help: "its name at the hub" },
    identity: {
      type: "string",
      value: "ID",
      help: "the identity that its stores have; by default a new one",
    },
  },
  async decide(
    { state, login },
    { name, identity = randomBytes(16).toString("hex") },
  ): Promise<RepositoryView> {
    if (!/^[0-9a-f]{32}$/.test(identity)) throw new SkeinError("bad_input", "an identity is 32 hex digits");
    const space = randomBytes(8).toString("hex");
    await state.transact(async (tx) => {
      if (await repositories.get(tx, [checkName(name, "repository")]))
        throw new SkeinError("conflict", `the hub has a repository ${name} already`);
      repositories.put(tx, [name], { space, identity, since: tx.now });
      tx.emit<TeamEvent>({ type: "repository", action: "added", name, by: login.member });
    });
    return { name, identity, role: "administrator" };
  },
});

export const listRepositories = teamOperation({
  name: "hub repo list",
  summary: "List the repositories that you can see, with your role in each",
  role: "member",
  input: {},
  decide: ({ state, login }) =>
    state.read(async (reader) => {
      const views: RepositoryView[] = [];
      for (const { parts, value } of await repositories.list(reader)) {
        const role = await roleIn(reader, login.member, parts[0]!);
        if (role) views.push({ name: parts[0]!, identity: value.identity, role });
      }
      return { repositories: views };
    }),
});
