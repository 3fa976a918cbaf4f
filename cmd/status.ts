import { displayPath, listSome, quoted } from "../lib/base/text.ts";
import { formatDuration } from "../lib/base/units.ts";
import { operationCommand } from "../lib/cli/operation-command.ts";
import { leaseRow, requestRow, warnOfHub, withNotices } from "../lib/cli/print/requests.ts";
import { nameOfPull } from "../lib/coordination/pull-requests.ts";
import { type HoldView, status } from "../lib/coordination/status.ts";
import { actorLabel, PERSON } from "../lib/operation/actor.ts";
import { describeSpans } from "../lib/source/text/lines.ts";

const show = operationCommand(status, {
  audience: "everyday",
  print({ you, agents, leases, requests, hubFailure }, out) {
    warnOfHub({ hubFailure }, out);
    if (agents.length === 0) out.line("No agent is active.");
    for (const { actor, task, checkout, member, lastSeen, intent, holds } of agents) {
      const where = member ? `a checkout of ${member}` : displayPath(checkout);
      const seen = `in ${where}, seen ${formatDuration(Date.now() - Date.parse(lastSeen))} ago`;
      out.line(
        [
          out.paint("cyan", actorLabel(actor) + (actor === you && you !== PERSON ? " (you)" : "")),
          task && quoted(task, 80),
          out.paint("dim", seen),
        ]
          .filter(Boolean)
          .join("  "),
      );
      const shared = ({ alsoHeldBy, pulls = [] }: HoldView): string => {
        const others = [...alsoHeldBy, ...pulls].map((holder) => nameOfPull(holder) ?? actorLabel(holder));
        return others.length > 0 ? out.paint("yellow", `also held by ${listSome(others)}`) : "";
      };
      out.table(
        [
          ...holds.map((hold) => [displayPath(hold.path), describeHold(hold), shared(hold)]),
          ...intent.map((path) => [displayPath(path || "."), "intended"]),
        ],
        "  ",
      );
    }
    const sections = { Leases: leases.map(leaseRow), Requests: requests.map(requestRow) };
    for (const [title, rows] of Object.entries(sections)) {
      if (rows.length > 0) out.line(out.paint("bold", title));
      out.table(rows, "  ");
    }
  },
});

export default withNotices(show);

function describeHold({ lines, announced, handedTo }: HoldView): string {
  const spans = lines?.map(({ first, last }) => ({ start: first - 1, end: last }));
  const owned = !spans ? "whole file" : spans.length > 0 ? describeSpans(spans) : "";
  return [owned, announced && "edit announced", handedTo && `handed over to ${actorLabel(handedTo)}`]
    .filter(Boolean)
    .join("; ");
}
