// The subcommands of `git` for work that is published to a remote.
import { displayPath, listSome } from "../base/text.ts";
import { nameOfRequest } from "../forge/forge.ts";
import { gitAttach, gitDetach } from "../git/attached/attach.ts";
import { gitPublish } from "../git/attached/publish.ts";
import { gitRecover } from "../git/attached/recover.ts";
import { gitRefresh } from "../git/attached/refresh.ts";
import { type AttachmentView, gitStatus } from "../git/attached/status.ts";
import { shortId } from "../source/revisions.ts";
import type { Command } from "./command.ts";
import { operationCommand } from "./operation-command.ts";
import { printChanges } from "./print/changes.ts";
import { warnSkipped } from "./print/skipped.ts";

const on = ({ remote }: AttachmentView, branch: string): string => displayPath(`${remote}/${branch}`);
const requestOf = ({ forge, request }: AttachmentView): string =>
  `${nameOfRequest(forge!, request!.number)}: ${request!.url}`;

export const ATTACHED_COMMANDS: Command[] = [
  operationCommand(gitAttach, {
    print(view, out) {
      const { name, target, base, branch } = view;
      out.line(
        `Attached ${displayPath(name)} to ${on(view, target)} at ${shortId(base)}; it publishes to ${on(view, branch)}.`,
      );
      if (view.source === "branch")
        out.line(`\`skein workspace create DIR ${displayPath(name)}\` gives you its files.`);
      if (!view.forge)
        out.note("No forge is known for this remote, so publishing will open no request; see --forge.");
    },
  }),
  operationCommand(gitStatus, {
    print({ attachments }, out) {
      if (attachments.length === 0) out.note("Nothing is attached; start with `skein git attach NAME`.");
      for (const view of attachments) {
        const { published, changes, unmerged, uncertain } = view;
        const name = displayPath(view.name);
        out.line(`${out.paint("cyan", name)}: on ${on(view, view.target)} at ${shortId(view.base)}`);
        out.line(
          published
            ? `  published to ${on(view, view.branch)} at ${shortId(published)}`
            : "  not published yet",
        );
        if (view.request) out.line(`  ${requestOf(view)}`);
        if (unmerged) out.line(`  ${shortId(unmerged)} from the remote waits to be merged`);
        if (uncertain) out.line(`  a ${uncertain} got no answer; run \`skein git recover ${name}\``);
        if (!changes) out.line("  its files are in another Git worktree, or on another Git branch");
        printChanges(out, changes ?? []);
      }
    },
    exitCode: ({ attachments }) => (attachments.some(({ uncertain }) => uncertain) ? 3 : 0),
  }),
  operationCommand(gitRefresh, {
    print(view, out) {
      const { merged, behind, conflicts, remote } = view;
      for (const branch of merged) out.line(`Took in ${on(view, branch)}.`);
      if (merged.length + behind.length === 0) out.line("Already up to date.");
      if (view.source === "worktree")
        for (const branch of behind)
          out.line(
            `${on(view, branch)} has new commits; run \`git pull ${displayPath(remote)} ${displayPath(branch)}\`.`,
          );
      else if (behind.length > 0) {
        out.line(`${on(view, behind[0]!)} conflicts in ${listSome(conflicts.map(displayPath))}.`);
        out.line(
          view.isMerging
            ? "Edit each, then run `skein merge resolve PATH` and `skein merge continue`."
            : `Run this in a workspace on ${displayPath(view.name)}, to resolve that.`,
        );
      }
    },
    exitCode: ({ behind }) => (behind.length > 0 ? 1 : 0),
  }),
  operationCommand(gitPublish, {
    print(view, out, { dryRun }) {
      const branch = on(view, view.branch);
      warnSkipped(
        out,
        view.skipped.filter(({ reason }) => reason !== "ignored"),
      );
      if (!view.isPushed) out.line(`${branch} is up to date.`);
      else {
        const verb = dryRun ? "Would push" : `Pushed ${shortId(view.published!)}`;
        out.line(`${verb} to ${branch}, which against ${displayPath(view.target)} has:`);
        printChanges(out, view.changes);
      }
      if (view.request) out.line(`${view.isRequestNew ? "Opened" : "See"} ${requestOf(view)}`);
      else if (view.isRequestNew) out.line("Would open a request.");
    },
  }),
  operationCommand(gitRecover, {
    print(view, out) {
      if (!view.sent) out.line("Nothing is uncertain.");
      else if (!view.hasArrived)
        out.line(`The ${view.sent} has not arrived; \`skein git publish\` may now send another.`);
      else if (view.sent === "request") out.line(`Found ${requestOf(view)}`);
      else out.line(`The push arrived; \`skein git publish\` does whatever is left.`);
    },
  }),
  operationCommand(gitDetach, {
    print: ({ name }, out) => out.line(`Detached ${displayPath(name)}.`),
  }),
];
