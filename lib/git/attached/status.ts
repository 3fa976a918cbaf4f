import type { ObjectId } from "../../../objects-format/object.ts";
import type { ForgeKind } from "../../forge/forge.ts";
import { type OperationContext, operation } from "../../operation/operation.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { treeOf } from "../../source/revisions.ts";
import { diffTrees } from "../../source/tree-diff.ts";
import { type ChangeSummary, summarize } from "../../timeline/changes.ts";
import { type Attachment, chooseAttachments, NAME_FIELD, type Pair } from "./attachment.ts";
import { type Files, isOwn, peekFiles, withMergeNoted } from "./files.ts";

export interface AttachmentView {
  name: string;
  remote: string;
  target: string;
  branch: string;
  source: "branch" | "worktree";
  forge: ForgeKind | undefined;
  base: GitId;
  published: GitId | undefined;
  request: Attachment["request"];
  /** A revision that waits for a merge by hand. */
  unmerged: ObjectId | undefined;
  /** What was sent, and got no answer. */
  uncertain: "push" | "request" | undefined;
}

export function viewOf(attachment: Attachment): AttachmentView {
  const { name, remote, target, branch, worktree, forge, base, tip, request, unmerged, push } = attachment;
  return {
    name,
    remote,
    target,
    branch,
    source: worktree ? "worktree" : "branch",
    forge: forge?.kind,
    base: base.commit,
    published: tip?.commit,
    request,
    unmerged: unmerged?.revision.id,
    uncertain: push?.isUncertain ? "push" : attachment.isRequestUncertain ? "request" : undefined,
  };
}

export async function changesSince(
  { store }: OperationContext,
  since: Pair,
  files: Files,
): Promise<ChangeSummary[]> {
  const { objects } = store;
  const [before, after] = [
    await treeOf(objects, since.revision.id),
    await treeOf(objects, files.revision.id),
  ];
  return (await diffTrees(objects, before, after)).map(summarize);
}

export const gitStatus = operation({
  name: "git status",
  summary: "Show what is attached and what is not yet published, without asking the remote",
  role: "reader",
  input: { name: { ...NAME_FIELD, help: "only this attachment" } },
  async run(context, { name }) {
    const views: (AttachmentView & { changes: ChangeSummary[] | undefined })[] = [];
    for (const attachment of await chooseAttachments(context, name)) {
      await withMergeNoted(context, attachment);
      const isVisible = !attachment.worktree || (await isOwn(context, attachment));
      const files = isVisible ? await peekFiles(context, attachment) : undefined;
      const changes = files && (await changesSince(context, attachment.tip ?? attachment.base, files));
      views.push({ ...viewOf(attachment), changes });
    }
    return { attachments: views };
  },
});
