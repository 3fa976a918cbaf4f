import { plainLine } from "../../base/text.ts";
import { formatDuration, MINUTE } from "../../base/units.ts";
import type { MemberView } from "../../team/member-operations.ts";
import type { RepositoryView } from "../../team/repository-operations.ts";
import type { TokenView } from "../../team/token-operations.ts";
import type { Output } from "../output.ts";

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
