import { commandGroup } from "../lib/cli/command.ts";
import { operationCommand } from "../lib/cli/operation-command.ts";
import { warnSkipped } from "../lib/cli/print/skipped.ts";
import { gitSnapshot } from "../lib/git/snapshot.ts";

export default commandGroup({
  name: "git",
  summary: "Move commits and history between Git and the store",
  audience: "more",
  subcommands: [
    operationCommand(gitSnapshot, {
      print({ revision, skipped }, out) {
        warnSkipped(out, skipped);
        out.line(revision);
      },
    }),
  ],
});
