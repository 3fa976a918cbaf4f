import type { ObjectId } from "../../../objects-format/object.ts";
import { quoted } from "../../base/text.ts";
import { perform } from "../../operation/context.ts";
import { type OperationContext, operation } from "../../operation/operation.ts";
import { CommitGraph } from "../../source/commit-graph.ts";
import { mergeRevisions, writeMergeRevision } from "../../source/merge-revisions.ts";
import { BRANCHES, updateRefs } from "../../store/refs.ts";
import { startMerge } from "../../workspace/merge-start.ts";
import { type Attachment, type Line, NAME_FIELD, pairOf, update, withAttachment } from "./attachment.ts";
import { branchRevision, isOwn, takeFiles, withMergeNoted } from "./files.ts";
import { checkSettled, ended, followWorktree, observe } from "./observe.ts";
import { withRemote } from "./remote.ts";
import { type AttachmentView, viewOf } from "./status.ts";

export interface Refreshed extends AttachmentView {
  /** The remote's branches whose new commits came in. */
  merged: string[];
  /** Those with commits that the work still lacks. */
  behind: string[];
  conflicts: string[];
  /** True if the conflicts are in this workspace's files. */
  isMerging: boolean;
}

const LINES = ["tip", "base"] as const;

export const gitRefresh = operation({
  name: "git refresh",
  summary: "Merge in what is new on the remote's target and on the published branch",
  role: "contributor",
  writesFiles: true,
  input: { name: NAME_FIELD },
  run: (context, { name }) =>
    withAttachment(context, name, (attachment) =>
      withRemote(context, attachment, async (remote): Promise<Refreshed> => {
        await withMergeNoted(context, attachment);
        const seen = await observe(context, attachment, remote);
        checkSettled(attachment, remote, seen);
        const lagging = (): Line[] => LINES.filter((line) => seen[line] !== attachment[line]?.commit);
        const before = lagging();
        let conflicts: string[] = [];
        if (attachment.worktree) await followWorktree(context, attachment, remote, seen);
        for (const line of attachment.worktree ? [] : before) {
          const known = attachment[line];
          if (!known)
            throw ended(attachment.name, `someone else has made the branch ${quoted(attachment.branch)}`);
          await takeFiles(context, attachment);
          const pair = await pairOf(context.store, remote.git, seen[line]!, known);
          // Stored first: whenever and by whomever the merge is finished, its ancestry shows it.
          await update(context, attachment, "refresh", { unmerged: { ...pair, line } });
          conflicts = await merge(context, attachment, pair.revision.id);
          if ((await withMergeNoted(context, attachment)).unmerged) break;
          await update(context, attachment, "refresh", {});
        }
        const nameOf = (line: Line): string => (line === "tip" ? attachment.branch : attachment.target);
        const behind = lagging();
        const merged = before.filter((line) => !behind.includes(line));
        const isMerging = conflicts.length > 0 && (await isOwn(context, attachment));
        return {
          ...viewOf(attachment),
          merged: merged.map(nameOf),
          behind: behind.map(nameOf),
          conflicts,
          isMerging,
        };
      }),
    ),
});

/** Returns the paths that conflict. Only the attachment's own workspace is given them to resolve. */
async function merge(context: OperationContext, attachment: Attachment, theirs: ObjectId): Promise<string[]> {
  if (await isOwn(context, attachment))
    return (await perform(context, startMerge, { revision: theirs })).conflicts.map(({ path }) => path);
  const { store, actor } = context;
  const graph = new CommitGraph(store.objects);
  const ours = await branchRevision(context, attachment);
  let next = theirs;
  if (!(await graph.isAncestor(ours, [theirs]))) {
    const labels = { ours: "left", theirs: "right" };
    const { isClean, tree, paths } = await store.objects.write((writer) =>
      mergeRevisions(graph, writer, ours, theirs, { labels }),
    );
    if (!isClean) return paths.filter(({ conflicts }) => conflicts.length > 0).map(({ path }) => path);
    next = await store.objects.write((writer) => writeMergeRevision(writer, tree, ours, theirs));
  }
  await updateRefs(store, [{ name: BRANCHES + attachment.name, next, expected: ours }], { actor });
  return [];
}
