import { Link } from "../../objects-format/cbor.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import { SkeinError } from "../base/errors.ts";
import { withinAny } from "../base/paths.ts";
import { displayPath, listSome, quoted } from "../base/text.ts";
import { operation } from "../operation/operation.ts";
import { CommitGraph } from "../source/commit-graph.ts";
import { mergeRevisions, writeMergeRevision } from "../source/merge-revisions.ts";
import type { TreeMerge } from "../source/merge-trees.ts";
import { resolveName, treeOf, writeRevision } from "../source/revisions.ts";
import { diffTrees } from "../source/tree-diff.ts";
import type { Workspace } from "../source/workspace-state.ts";
import type { Store } from "../store/store.ts";
import { capture } from "../timeline/capture.ts";
import { summarize } from "../timeline/changes.ts";
import { entryRecords } from "../timeline/entries.ts";
import { resolveAsScanned } from "./as-scanned.ts";
import { checkNotMerging } from "./checkpoint.ts";
import { conflictsOf } from "./merge-conflicts.ts";
import { type MergeSession, moveWithSession } from "./merge-session.ts";
import { type MergeView, mergeView } from "./merge-status.ts";
import { moveWorkspace, withWorkspace } from "./move.ts";
import { GENERATION_FIELD, type WorkspaceContext } from "./workspace.ts";

export const startMerge = operation({
  name: "merge start",
  summary: "Merge a revision into the workspace, stopping only for conflicts",
  role: "contributor",
  writesFiles: true,
  input: {
    revision: { type: "string", positional: true, required: true, value: "REV", help: "the right side" },
    ffOnly: { type: "boolean", help: "refuse unless the revision already holds the workspace's base" },
    pause: { type: "boolean", help: "stop before recording a merge that has no conflicts" },
    allowUnrelatedHistories: {
      type: "boolean",
      help: "merge from the empty tree if there is no common ancestor",
    },
    conflict: {
      type: "choice",
      choices: ["merge", "diff3"],
      help: "diff3 shows the base between the markers too",
    },
    noRenames: { type: "boolean", help: "take a rename for a deletion and an addition" },
    generation: GENERATION_FIELD,
  },
  run: (context, input) =>
    withWorkspace(context, input.generation, async (workspace): Promise<MergeView> => {
      const { store } = context;
      await checkNotMerging(store, workspace);
      const [left, right] = [workspace.base?.id, await revisionToMerge(store, input.revision)];
      const moveTo = async (base: ObjectId, state: MergeView["state"]): Promise<MergeView> => {
        const moved = await moveWorkspace(context, workspace, { base });
        return { ...mergeView(moved.workspace), state, left, right, changes: moved.changes.map(summarize) };
      };
      const graph = new CommitGraph(store.objects);
      const bases = left ? await graph.mergeBases([left], [right]) : [];
      if (bases[0] === right) return { ...mergeView(workspace), state: "already-merged", left, right };
      if (!left || bases[0] === left) return moveTo(right, "fast-forward");
      if (input.ffOnly)
        throw new SkeinError("refused", `the workspace has revisions that ${quoted(input.revision)} lacks`);
      if (bases.length === 0 && !input.allowUnrelatedHistories) {
        throw new SkeinError(
          "refused",
          `the workspace and ${quoted(input.revision)} have no common ancestor`,
          {
            hint: "pass --allow-unrelated-histories to merge them all the same",
          },
        );
      }
      const merge = await store.objects.write((writer) =>
        mergeRevisions(graph, writer, left, right, {
          labels: { ours: "left", theirs: "right" },
          style: input.conflict,
          ignoresRenames: input.noRenames,
          allowUnrelated: true,
        }),
      );
      if (!merge.isClean || input.pause) return openSession(context, workspace, right, merge);
      return moveTo(
        await store.objects.write((writer) => writeMergeRevision(writer, merge.tree, left, right)),
        "merged",
      );
    }),
});

/** A snapshot has no parent, so a workspace's timeline entry stands for its files on the base that they had. */
async function revisionToMerge(store: Store, name: string): Promise<ObjectId> {
  const { objects } = store;
  const revision = await resolveAsScanned(store, name);
  const entry = await entryRecords.readIfKind(objects, await resolveName(store, name));
  const base = entry?.workspace?.base?.id;
  if (!base) return revision;
  const tree = await treeOf(objects, revision);
  return tree === (await treeOf(objects, base))
    ? base
    : objects.write((writer) => writeRevision(writer, tree, [base]));
}

async function openSession(
  context: WorkspaceContext,
  workspace: Workspace,
  right: ObjectId,
  { tree, paths }: TreeMerge,
): Promise<MergeView> {
  const { store, checkout } = context;
  const { objects } = store;
  const left = workspace.base!;
  const trees = { ours: await treeOf(objects, left.id), theirs: await treeOf(objects, right) };
  const conflicts = await conflictsOf(objects, trees, paths);
  const before = await capture(store, checkout);
  // The move guards the files that it writes; a conflict may leave its file as it is.
  const disputed = withinAny(conflicts.map(({ path }) => path));
  const edited = (await diffTrees(objects, trees.ours, before.tree)).map(({ path }) => path).filter(disputed);
  if (edited.length > 0) {
    throw new SkeinError(
      "conflict",
      `the merge conflicts in ${listSome(edited.map(displayPath))}, which you have edited; nothing was written`,
      {
        hint: "run `skein workspace checkpoint`, and merge again",
        details: { paths: edited },
      },
    );
  }
  const session: MergeSession = {
    left,
    right: new Link(right),
    tree: new Link(tree),
    before: new Link(before.tree),
    skipped: before.skippedRecord,
    conflicts,
  };
  const moved = await moveWithSession(context, workspace, session, {
    base: left.id,
    from: trees.ours,
    to: tree,
  });
  return { ...mergeView(moved.workspace, session), changes: moved.changes.map(summarize) };
}
