import { displayPath, listSome, quoted } from "../lib/base/text.ts";
import { operationCommand } from "../lib/cli/operation-command.ts";
import { describeChecks } from "../lib/cli/print/checks.ts";
import { showEntry } from "../lib/evidence/checked-timeline.ts";
import { actorLabel } from "../lib/operation/actor.ts";

export default operationCommand(showEntry, {
  audience: "more",
  print({ id, words, checkout, undoneBy, files, unstored, skipped, ...entry }, out) {
    const facts = {
      entry: out.paint("yellow", id),
      revision: entry.revision,
      base: entry.base,
      time: entry.time,
      checkout: displayPath(checkout),
      actor: entry.actor,
      cause: entry.cause,
      subject: entry.subject,
      words: words && quoted(words),
      "undone by": undoneBy,
      checks: describeChecks(out, entry.checks, true),
      skipped: listSome(skipped.map(displayPath), 20),
    };
    out.table(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : [])));
    out.table(
      [
        ...files.map(({ path, status, by }) => [status, displayPath(path), by ? actorLabel(by) : "no call"]),
        ...unstored.map((path) => ["edited", displayPath(path), "not stored"]),
      ],
      "  ",
    );
  },
});
