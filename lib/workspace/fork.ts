import { operation } from "../operation/operation.ts";
import { resolveLinks } from "../source/checkout.ts";
import { treeOf } from "../source/revisions.ts";
import { entryRecords } from "../timeline/entries.ts";
import { showEntry } from "../timeline/show-entry.ts";
import { snapshotAsScanned } from "./as-scanned.ts";
import { DIRECTORY_FIELD, startWorkspace } from "./create.ts";
import { BRANCH_FIELD, branchRef, linkTo } from "./workspace.ts";

export const fork = operation({
  name: "fork",
  summary: "Make a workspace with the files of a timeline entry",
  role: "contributor",
  writesFiles: true,
  input: {
    entry: {
      type: "string",
      positional: true,
      required: true,
      value: "ENTRY",
      help: "an entry, or its revision",
    },
    directory: DIRECTORY_FIELD,
    branch: BRANCH_FIELD,
  },
  async run(context, { entry: name, directory, branch }) {
    const { objects } = context.store;
    const { id: entry } = await showEntry.run(context, { id: name });
    const record = await entryRecords.read(objects, entry);
    const revision = await snapshotAsScanned(context.store, record);
    const started = await startWorkspace(context, {
      root: resolveLinks(directory),
      footing: record.workspace ?? { base: linkTo(revision) },
      tree: await treeOf(objects, revision),
      branch: branch === undefined ? undefined : branchRef(branch),
    });
    return { ...started, entry };
  },
});
