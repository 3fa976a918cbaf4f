import { SkeinError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";
import { Slack } from "../forge/slack.ts";
import { checkedToken } from "../forge/token.ts";
import { noteChange, REPOSITORY, TOKEN } from "./connection-operations.ts";
import { type SlackConnection, slackConnections, theirFailure } from "./connections.ts";
import { memberNamed } from "./member-operations.ts";
import { forgetSlackCursors } from "./slack-messages.ts";
import { teamOperation } from "./team-operation.ts";
import { resetJob } from "./turns.ts";
import { secrets } from "./vault.ts";

const MOST_SLACK_MEMBERS = 100;

export const connectSlack = teamOperation({
  name: "hub slack connect",
  summary: "Tell people in Slack of repeated edits, declined requests and overlapping tasks",
  role: "administrator",
  input: {
    repository: REPOSITORY,
    channel: { type: "string", value: "ID", help: "post every message in this channel" },
    member: {
      type: "string",
      list: true,
      value: "NAME=ID",
      help: "send this Slack user what concerns this member",
    },
    apiUrl: {
      type: "string",
      value: "URL",
      default: "https://slack.com/api",
      help: "the root of Slack's API",
    },
    token: TOKEN,
  },
  async decide({ hub, login }, { repository, channel, member, apiUrl, ...input }) {
    if (channel === undefined && member.length === 0)
      throw new SkeinError("usage", "give a channel, or members");
    if (channel !== undefined && !/^[CG][A-Z0-9]{2,30}$/.test(channel))
      throw new SkeinError("bad_input", `${quoted(channel)} is not a channel's id, such as C0123ABCDEF`, {
        hint: "Slack shows it at the foot of the channel's details",
      });
    if (member.length > MOST_SLACK_MEMBERS)
      throw new SkeinError("limit", `at most ${MOST_SLACK_MEMBERS} members get direct messages`);
    const [members, token] = [member.map(parseSlackMember), checkedToken(input.token, "the token")];
    const { state } = await hub.storeOf(repository);
    await new Slack(apiUrl, { token, env: hub.env }).checkToken().catch(theirFailure);
    const after = await state.cursor();

    const connection = await hub.state.transact(async (tx) => {
      for (const { name } of members) await memberNamed(tx, name);
      hub.vault.put(tx, [repository, "slack", apiUrl], token);
      const generation = await noteChange(tx, repository, "connected to Slack", login.member);
      const connection: SlackConnection = { repository, apiUrl, generation, channel, members, after };
      slackConnections.put(tx, [repository], connection);
      return connection;
    });
    await state.transact((tx) => resetJob(tx, "slack", connection.generation));
    return connection;
  },
});

function parseSlackMember(text: string): SlackConnection["members"][number] {
  const [, name, slackId] = /^([^=]+)=([UW][A-Z0-9]{2,30})$/.exec(text) ?? [];
  if (name && slackId) return { name, slackId };
  throw new SkeinError(
    "bad_input",
    `${quoted(text)} is not a member and a Slack user's id, such as admin=U0123ABCDEF`,
  );
}

export const disconnectSlack = teamOperation({
  name: "hub slack disconnect",
  summary: "Stop a repository's Slack messages, and forget the token",
  role: "administrator",
  input: { repository: REPOSITORY },
  async decide({ hub, login }, { repository }) {
    const { state } = await hub.storeOf(repository);
    const generation = await hub.state.transact((tx) => {
      slackConnections.delete(tx, [repository]);
      secrets.delete(tx, [repository, "slack"]);
      return noteChange(tx, repository, "disconnected from Slack", login.member);
    });
    await state.transact(async (tx) => {
      await resetJob(tx, "slack", generation);
      forgetSlackCursors(tx);
    });
    return { repository };
  },
});
