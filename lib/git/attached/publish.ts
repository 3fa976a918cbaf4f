import { isKind, SkeinError } from "../../base/errors.ts";
import { connectForge } from "../../forge/connect.ts";
import { leaseLost } from "../../forge/git-push.ts";
import { type OperationContext, operation } from "../../operation/operation.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { treeOf } from "../../source/revisions.ts";
import type { Skipped } from "../../source/skipped.ts";
import type { ChangeSummary } from "../../timeline/changes.ts";
import { writeGitCommit } from "../commits.ts";
import { treeToGit } from "../convert.ts";
import { type Attachment, NAME_FIELD, type Pair, update, withAttachment } from "./attachment.ts";
import { checkHoldsParents, type Files, peekFiles, takeFiles, withMergeNoted } from "./files.ts";
import { checkNotProtected, checkSettled, followWorktree, observe, uncertain } from "./observe.ts";
import { checkOpen, findRequest, openRequest } from "./pull-request.ts";
import { type Remote, withRemote } from "./remote.ts";
import { type AttachmentView, changesSince, viewOf } from "./status.ts";

export interface Published extends AttachmentView {
  /** False if the remote had it all. In a dry run, whether there is anything to push. */
  isPushed: boolean;
  isRequestNew: boolean;
  /** All that the work changes in the target. */
  changes: ChangeSummary[];
  skipped: Skipped[];
}

interface Candidate {
  gitTree: GitId;
  parents: GitId[];
  hasLargeFiles: boolean;
  /** True if nothing has changed but that the target was merged in. */
  isMergeOnly: boolean;
}

export const gitPublish = operation({
  name: "git publish",
  summary: "Push the work as a Git commit, and open or update its pull or merge request",
  role: "contributor",
  writesFiles: true,
  input: {
    name: NAME_FIELD,
    message: { type: "string", short: "m", help: "the commit's message, and a new request's text" },
    title: { type: "string", value: "TEXT", help: "set the request's title" },
    body: { type: "string", value: "TEXT", help: "set the request's description" },
    draft: { type: "boolean", help: "open the request as a draft" },
    noRequest: { type: "boolean", help: "only push, and leave the forge alone" },
    gate: { type: "boolean", help: "send nothing unless these files pass the target's policy" },
    noVerify: { type: "boolean", help: "skip Git's pre-push hook" },
    dryRun: { type: "boolean", short: "n", help: "check and list what would be published, and send nothing" },
  },
  run: (context, input) =>
    withAttachment(context, input.name, (attachment) =>
      withRemote(context, attachment, async (remote): Promise<Published> => {
        const { message, title, body, dryRun } = input;
        const { forge: address, token = {}, branch, target } = attachment;
        const forge =
          address && !input.noRequest ? connectForge(address, token, context.env).forge : undefined;
        if (!forge && (title ?? body ?? (input.draft || undefined)) !== undefined)
          throw new SkeinError("usage", "--title, --body and --draft are for a request on a forge");
        const seen = await observe(context, attachment, remote);
        // Only the forge knows its default branch when the remote does not say.
        checkNotProtected(branch, target, seen.defaultBranch ?? (await forge?.defaultBranch()));
        const request = forge && (await findRequest(context, attachment, forge));
        if (forge) checkOpen(attachment, forge, request);
        checkSettled(attachment, remote, seen);
        if (attachment.worktree) await followWorktree(context, attachment, remote, seen);
        await withMergeNoted(context, attachment);
        if (seen.tip !== attachment.tip?.commit) throw leaseLost(branch);

        const files = await (dryRun ? peekFiles : takeFiles)(context, attachment);
        await checkHoldsParents(context, attachment, files);
        const candidate = await convert(context, attachment, remote, files);
        if (!candidate && !attachment.tip) throw new SkeinError("refused", "there is nothing to publish yet");
        if (input.gate) await (await import("./gated.ts")).requirePass(context, attachment, files);
        const changes = await changesSince(context, attachment.base, files);
        const result = {
          isPushed: candidate !== undefined,
          isRequestNew: Boolean(forge && !request),
          changes,
          skipped: files.skipped,
        };
        if (dryRun) return { ...viewOf(attachment), ...result };

        if (candidate) {
          const text =
            message?.trim() || (candidate.isMergeOnly && `Merge branch '${target}' into ${branch}`);
          if (!text) throw new SkeinError("usage", "the commit needs a message", { hint: "give it with -m" });
          const commit = writeGitCommit(remote.git, { ...candidate, message: text });
          if (candidate.hasLargeFiles) remote.pushLargeFiles(commit);
          await push(context, attachment, remote, { commit, revision: files.revision }, input.noVerify);
        }
        if (forge && !request) {
          const said =
            message?.trim() ||
            remote.git.run([
              "rev-list",
              "-1",
              "--no-commit-header",
              "--format=%B",
              attachment.tip!.commit,
              "--",
            ]);
          await openRequest(context, attachment, forge, { message: said, title, body, isDraft: input.draft });
        } else if (forge && request && (title ?? body) !== undefined)
          await forge.updatePullRequest(request.number, { title, body });
        return { ...viewOf(attachment), ...result };
      }),
    ),
});

/** Undefined if the remote has these files, on this base, already. */
async function convert(
  { store }: OperationContext,
  { base, tip }: Attachment,
  { git }: Remote,
  files: Files,
): Promise<Candidate | undefined> {
  const isBaseNew = !tip || !git.isAncestor(base.commit, tip.commit);
  // What is unchanged since this one keeps its blobs, whatever a filter would make of it today.
  const known = isBaseNew ? base : tip;
  const tree = await treeOf(store.objects, files.revision.id);
  const pair = { tree: await treeOf(store.objects, known.revision.id), gitTree: known.commit };
  const isMerge = tip !== undefined && isBaseNew;
  if (!isMerge && tree === pair.tree) return undefined;
  const { gitTree, filtered } = await treeToGit(store, git, tree, pair);
  if (!isMerge && gitTree === git.resolve(known.commit, "tree")) return undefined;
  const parents = isMerge ? [tip.commit, base.commit] : [known.commit];
  const merged = isMerge && git.ask(["merge-tree", "--write-tree", ...parents]);
  return {
    gitTree,
    parents,
    hasLargeFiles: filtered.some(({ filter }) => filter === "lfs"),
    isMergeOnly: merged === gitTree,
  };
}

/** The attempt is stored before it is sent, so that a lost answer or a kill leads to a look and not a repeat. */
async function push(
  context: OperationContext,
  attachment: Attachment,
  remote: Remote,
  pair: Pair,
  skipsHook: boolean,
): Promise<void> {
  const { name, branch, tip } = attachment;
  await update(context, attachment, "push", { push: { ...pair, isUncertain: true } });
  try {
    await remote.push({ branch, commit: pair.commit, expected: tip?.commit }, skipsHook);
  } catch (error) {
    // Even a refusal may follow a success: Git's HTTP library repeats a request whose connection died.
    const seen = await observe(context, attachment, remote).catch(() => undefined);
    if (!attachment.push) return;
    if (isKind(error, "pending")) throw uncertain(name, `the push may not have arrived: ${error.message}`);
    await update(context, attachment, "push", { push: { ...pair, isUncertain: false } });
    throw seen && seen.tip !== tip?.commit ? leaseLost(branch) : error;
  }
  await update(context, attachment, "publish", { tip: pair, push: undefined });
}
