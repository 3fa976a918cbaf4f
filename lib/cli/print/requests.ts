import { isSystemError } from "../../base/errors.ts";
import { displayPath, listSome, quoted } from "../../base/text.ts";
import { formatDuration } from "../../base/units.ts";
import type { Answered, RequestView } from "../../coordination/asking/request-operations.ts";
import type { LeaseView } from "../../coordination/leases/resources.ts";
import { noticesFor } from "../../coordination/team/reach.ts";
import { actorLabel } from "../../operation/actor.ts";
import type { Command } from "../command.ts";
import type { Output } from "../output.ts";

/** Follows a command with the caller's notices, which is how those who have no hooks get them. */
export function withNotices(command: Command): Command {
  return {
    ...command,
    async run(context) {
      const code = await command.run(context);
      if (context.out.isJson) return code;
      // They stay queued if the store cannot be written.
      const lines = await noticesFor(context).catch((error) => {
        if (!isSystemError(error)) throw error;
      });
      for (const line of lines ?? []) context.out.note(`notice: ${line}`);
      return code;
    },
  };
}

export function warnOfHub({ hubFailure }: { hubFailure?: string | undefined }, out: Output): void {
  if (hubFailure) out.note(`warning: other machines are left out: ${hubFailure}`);
}

export function printAsked({ requests }: { requests: RequestView[] }, out: Output): void {
  if (requests.length === 0) out.line("You had no such request open.");
  for (const { name, holder, state } of requests) {
    const [thing, who] = [displayPath(name), actorLabel(holder)];
    if (state === "pending") out.line(`Asked ${who} for ${thing}; you will be told the answer.`);
    else if (state === "declined") out.line(`${who} has declined to hand over ${thing}.`);
    else out.line(`Withdrew the request to ${who} for ${thing}.`);
  }
}

export function askedExitCode({ requests }: { requests: RequestView[] }): number {
  return requests.some(({ state }) => state === "declined") ? 1 : 0;
}

export function printAnswered({ name, outcome, to }: Answered, out: Output): void {
  const [thing, who] = [displayPath(name), listSome(to.map(actorLabel))];
  out.line(outcome === "granted" ? `Handed ${thing} over to ${who}.` : `Kept ${thing}, and told ${who}.`);
}

export function requestRow({ name, asker, holder, note, state, lapses }: RequestView): string[] {
  const fate = state === "pending" ? `lapses in ${timeUntil(lapses)}` : state;
  return [
    displayPath(name),
    `${actorLabel(asker)} asks ${actorLabel(holder)}`,
    fate,
    note ? quoted(note, 80) : "",
  ];
}

export function leaseRow(lease: LeaseView): string[] {
  return [
    lease.name,
    actorLabel(lease.holder),
    describeTerm(lease),
    lease.note ? quoted(lease.note, 80) : "",
  ];
}

export function describeTerm({ until, running }: LeaseView): string {
  return running ? "while its command runs" : until ? `for ${timeUntil(until)}` : "until the session ends";
}

/** With a second's grace, so that an hour from now does not read as 59m. */
function timeUntil(time: string): string {
  return formatDuration(Date.parse(time) - Date.now() + 999);
}
