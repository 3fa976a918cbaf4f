// The subcommands of `hub` that connect it to a forge and to Slack.
import { SkeinError } from "../base/errors.ts";
import { plainLine } from "../base/text.ts";
import { formatDuration } from "../base/units.ts";
import { requireForge } from "../forge/connect.ts";
import { readToken, TOKEN_FIELDS, type TokenSource } from "../forge/token.ts";
import { pathOf } from "../operation/hub/address.ts";
import type { OperationContext } from "../operation/operation.ts";
import { askTeam, chooseHub } from "../team/connect.ts";
import {
  connectRepository,
  disconnectRepository,
  listConnections,
  refreshRepository,
} from "../team/connection-operations.ts";
import { linkMember } from "../team/forge-sign-in.ts";
import { connectSlack, disconnectSlack } from "../team/slack-operations.ts";
import { command, commandGroup } from "./command.ts";
import { HUB_OPTION, teamCommand } from "./team-command.ts";

const { token: _forgeToken, ...FORGE_OPTIONS } = connectRepository.input;
const { token: _slackToken, ...SLACK_OPTIONS } = connectSlack.input;

/** The usual variables are never read: a hub is handed a token only when its owner points to it. */
function tokenOf({ env }: OperationContext, source: TokenSource): string {
  const token = readToken(env, source);
  if (token) return token;
  throw new SkeinError("usage", "the hub needs a token of its own", {
    hint: "give --token-env NAME or --token-file FILE",
  });
}

const ago = (time: number): string => `${formatDuration(Date.now() - time)} ago`;

const connect = command({
  name: connectRepository.name,
  summary: connectRepository.summary,
  options: { ...FORGE_OPTIONS, ...TOKEN_FIELDS, ...HUB_OPTION },
  async run(context) {
    const { env, options, checkout, out } = context;
    const hub = chooseHub(context, options.hub);
    const { kind: forge, ...address } = requireForge(options, checkout.git, "origin");
    const token = tokenOf(context, options);
    const connected = await askTeam(env, hub, connectRepository, { ...options, forge, ...address, token });
    const { repository, project, apiUrl, pollMs, clientId, webhookSecret } = connected;
    const webhookUrl = hub + pathOf("webhook", repository);
    const lines = [
      `Connected ${repository} to ${project} at ${apiUrl}, to be read every ${formatDuration(pollMs)}.`,
      clientId && `People sign in with \`skein hub login ${hub}\`.`,
      webhookSecret && `Webhook URL: ${webhookUrl}`,
      webhookSecret && `Webhook secret: ${webhookSecret}`,
    ];
    out.result(
      { ...connected, webhookUrl },
      lines.flatMap((line) => (line ? plainLine(line, 1000) : [])).join("\n"),
    );
  },
});

export const FORGE_COMMANDS = [
  connect,
  teamCommand(disconnectRepository, ({ repository }, out) =>
    out.line(`${plainLine(repository)} has no forge now.`),
  ),
  teamCommand(refreshRepository, (_, out) =>
    out.line("The hub will read the forge; see `skein hub repo connections`."),
  ),
  teamCommand(listConnections, ({ jobs }, out) =>
    out.table(
      jobs.map(({ repository, job, service, doneAt, problem, problemAt }) => {
        const done = doneAt ? `ran ${ago(doneAt)}` : "has not run";
        const failed = problemAt ? `failed ${ago(problemAt)}: ${problem}` : "";
        return [repository, job, service, done, failed].map((cell) => plainLine(cell, 500));
      }),
    ),
  ),
];

export const linkCommand = teamCommand(linkMember, ({ member, account }, out) =>
  out.line(plainLine(`${account.login}, account ${account.id}, signs in as ${member.name}.`)),
);

export const slackCommand = commandGroup({
  name: "hub slack",
  summary: "Send a repository's collisions to Slack",
  subcommands: [
    command({
      name: connectSlack.name,
      summary: connectSlack.summary,
      options: { ...SLACK_OPTIONS, ...TOKEN_FIELDS, ...HUB_OPTION },
      async run(context) {
        const { env, options, out } = context;
        const input = { ...options, token: tokenOf(context, options) };
        const connected = await askTeam(env, chooseHub(context, options.hub), connectSlack, input);
        out.result(connected, `Connected ${options.repository} to Slack.`);
      },
    }),
    teamCommand(disconnectSlack, ({ repository }, out) =>
      out.line(`${plainLine(repository)} sends nothing to Slack now.`),
    ),
  ],
});
