import { plainLine, plural } from "../../base/text.ts";
import { formatDuration, MINUTE } from "../../base/units.ts";
import type { MemberView } from "../../team/member-operations.ts";
import type { RepositoryView } from "../../team/repository-operations.ts";
import type { TokenView } from "../../team/token-operations.ts";
import type { HubPurge, HubUpkeep } from "../../team/upkeep.ts";
import type { Output } from "../output.ts";
import { printRemains } from "./upkeep.ts";

export function timeUntil(time: number): string {
  return formatDuration(time - Date.now() + MINUTE);
}

function printRows(out: Output, rows: (string | undefined)[][]): void {
  out.table(rows.map((row) => row.map((cell) => plainLine(cell ?? ""))));
}

export function printTokens(out: Output, tokens: readonly TokenView[]): void {
  printRows(
    out,
    tokens.map(({ id, kind, member, repository, role, expires, label }) => {
      return [id, kind, member, repository, role, `${timeUntil(expires)} left`, label];
    }),
  );
}

export function printMembers(out: Output, members: readonly MemberView[]): void {
  printRows(
    out,
    members.map(({ name, role, isDisabled, followsForge, repositories }) => [
      name,
      isDisabled ? "disabled" : (role ?? (followsForge ? "as on the forge" : "none")),
      repositories.map((each) => `${each.name}: ${each.role ?? "none"}`).join(", "),
    ]),
  );
}

export function printRepositories(out: Output, repositories: readonly RepositoryView[]): void {
  printRows(
    out,
    repositories.map(({ name, role, identity }) => [name, role, identity]),
  );
}

export function printHubUpkeep({ tokens, repositories, failures }: HubUpkeep, out: Output): void {
  out.line(`Dropped ${plural(tokens, "expired token")}.`);
  for (const { name, rows, events, objects, deleted, unused, missing } of repositories) {
    const dropped = `dropped ${plural(rows, "old row")} and ${plural(events, "event")}`;
    const lack = missing.length > 0 ? `; it lacks ${missing.length}, so restore a backup` : "";
    const kept = `${plural(objects, "object")} in use, ${deleted} deleted, ${unused} unused for now`;
    out.line(plainLine(`${name}: ${dropped}; ${kept}${lack}`, 1000));
  }
  for (const { name, error } of failures) out.line(plainLine(`${name}: failed: ${error}`, 1000));
}

export function printHubPurge(purged: HubPurge, out: Output): void {
  out.line(`Erased ${plural(purged.erased, "object")}.`);
  if (purged.senders.length > 0)
    out.line(`Erased all pushes, so ${plainLine(purged.senders.join(", "), 1000)} must push again.`);
  printRemains(out, purged.holders);
}
