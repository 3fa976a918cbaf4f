import { SkeinError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";
import { DAY } from "../base/units.ts";
import type { Input } from "../operation/fields.ts";
import { ROLES, type Role } from "../operation/operation.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";
import {
  checkName,
  type Member,
  members,
  noRepository,
  repositories,
  repositoryRoles,
  roleIn,
  type TeamEvent,
} from "./roster.ts";
import { teamOperation } from "./team-operation.ts";
import { checkLife } from "./token-operations.ts";
import { issueToken, newSecret, revokeToken, tokensOf } from "./tokens.ts";

const NAME = { type: "string", positional: true, required: true, help: "the member's name" } as const;
const ROLE = { type: "choice", choices: [...ROLES, "none"], help: "what the member may do" } as const;
const REPOSITORY = { type: "string", help: "give the role in this repository alone" } as const;

export const MEMBER_FIELDS = { name: NAME, role: ROLE, repository: REPOSITORY } as const;

export interface MemberView extends Member {
  name: string;
  repositories: { name: string; role: Role | null }[];
}

export const inviteMember = teamOperation({
  name: "hub member invite",
  summary: "Print a link with which a person signs in once",
  role: "administrator",
  input: {
    ...MEMBER_FIELDS,
    expires: { type: "duration", default: 7 * DAY, help: "how long it lasts" },
  },
  async decide({ state, login }, { name, role, repository, expires }) {
    const invitation = newSecret();
    return state.transact(async (tx) => {
      await enrol(tx, { name, role, repository }, login.member);
      const member = await viewOf(tx, name);
      const terms = { kind: "invitation", member: name, expires: tx.now + checkLife(expires) } as const;
      return { member, invitation, expires: (await issueToken(tx, invitation, terms, login.member)).expires };
    });
  },
});

export const setMember = teamOperation({
  name: "hub member set",
  summary: "Change what a member may do",
  role: "administrator",
  input: {
    ...MEMBER_FIELDS,
    disable: { type: "boolean", help: "shut the member out, and end their tokens" },
    enable: { type: "boolean", help: "let the member be invited again" },
  },
  decide({ state, login }, { name, role, repository, disable, enable }) {
    if ((disable && enable) || !(role || (!repository && (disable || enable))))
      throw new SkeinError("usage", "give a role, or either disable or enable the member");
    return state.transact(async (tx) => {
      const member = await memberNamed(tx, name);
      if (disable || enable) {
        members.put(tx, [name], { ...member, isDisabled: disable });
        tx.emit<TeamEvent>({
          type: "member",
          action: disable ? "disabled" : "enabled",
          name,
          by: login.member,
        });
      }
      for (const token of disable ? await tokensOf(tx, name) : []) await revokeToken(tx, token, login.member);
      if (role) await giveRole(tx, name, role, repository, login.member);
      await keepAnAdministrator(tx);
      return viewOf(tx, name);
    });
  },
});

export const listMembers = teamOperation({
  name: "hub member list",
  summary: "List the hub's members and their roles",
  role: "administrator",
  input: {},
  decide: ({ state }) =>
    state.read(async (reader) => {
      const views: MemberView[] = [];
      for (const { parts } of await members.list(reader)) views.push(await viewOf(reader, parts[0]!));
      return { members: views };
    }),
});

/** Adds a member who is about to be given a way in, or changes their role. */
export async function enrol(
  tx: Transaction,
  { name, role, repository }: Input<typeof MEMBER_FIELDS>,
  by: string,
): Promise<void> {
  const isNew = !(await members.get(tx, [checkName(name, "member")]));
  if (isNew) members.put(tx, [name], { role: null, since: tx.now, isDisabled: false });
  if (isNew || role || repository) await giveRole(tx, name, role ?? "contributor", repository, by);
  if ((await memberNamed(tx, name)).isDisabled) {
    throw new SkeinError("refused", `${name} is disabled`, {
      hint: `run \`skein hub member set ${name} --enable\``,
    });
  }
}

async function giveRole(
  tx: Transaction,
  name: string,
  given: Role | "none",
  repository: string | undefined,
  by: string,
): Promise<void> {
  const role = given === "none" ? null : given;
  if (repository === undefined)
    members.put(tx, [name], { ...(await memberNamed(tx, name)), role, followsForge: undefined });
  else if (await repositories.get(tx, [repository])) repositoryRoles.put(tx, [name, repository], role);
  else throw noRepository(repository);
  tx.emit<TeamEvent>({ type: "member", action: `became ${given} of ${repository ?? "the hub"}`, name, by });
  await keepAnAdministrator(tx);
}

async function keepAnAdministrator(state: StateReader): Promise<void> {
  if ((await members.list(state)).some(({ value }) => value.role === "administrator" && !value.isDisabled))
    return;
  throw new SkeinError("refused", "the hub would have no administrator left", {
    hint: "make another one first",
  });
}

export async function memberNamed(state: StateReader, name: string): Promise<Member> {
  const member = await members.get(state, [name]);
  if (member) return member;
  throw new SkeinError("not_found", `the hub has no member ${quoted(name)}`, {
    hint: "see `skein hub member list`",
  });
}

export async function viewOf(state: StateReader, name: string): Promise<MemberView> {
  const own = (await repositoryRoles.list(state, [name])).map(({ parts, value }) => ({
    name: parts[1]!,
    role: value,
  }));
  const member = await memberNamed(state, name);
  for (const { parts } of member.followsForge ? await repositories.list(state) : []) {
    const role = await roleIn(state, name, parts[0]!);
    if (role && !own.some((each) => each.name === parts[0])) own.push({ name: parts[0]!, role });
  }
  return { name, ...member, repositories: own };
}
