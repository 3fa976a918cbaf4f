import type { ObjectId } from "../../objects-format/object.ts";
import { SkeinError } from "../base/errors.ts";
import { operation } from "../operation/operation.ts";
import { baseTreeOf } from "../source/base-files.ts";
import { CommitGraph } from "../source/commit-graph.ts";
import { writeRevision } from "../source/revisions.ts";
import type { Skipped } from "../source/skipped.ts";
import { diffTrees } from "../source/tree-diff.ts";
import type { Workspace } from "../source/workspace-state.ts";
import { stageRefUpdates } from "../store/refs.ts";
import { type OperationId, operationResults } from "../store/state/state.ts";
import type { Store } from "../store/store.ts";
import { capture, enter } from "../timeline/capture.ts";
import { type ChangeSummary, summarize } from "../timeline/changes.ts";
import { headlineOf } from "../timeline/words.ts";
import { sessionOf } from "./merge-session.ts";
import { withWorkspace } from "./move.ts";
import {
  advanceBranch,
  BRANCH_FIELD,
  branchRef,
  checkGeneration,
  checkReadable,
  GENERATION_FIELD,
  linkTo,
  putWorkspace,
  type WorkspaceContext,
} from "./workspace.ts";

/** What an operation id replays. */
interface Outcome {
  revision: ObjectId;
  parents: ObjectId[];
  /** False if the files were as the base has them. */
  created: boolean;
  generation: number;
  branch: string | undefined;
  /** The branch has revisions that this one lacks, so it stayed where it was. */
  isBranchLeft: boolean;
}

export interface Checkpoint extends Outcome {
  changes: ChangeSummary[];
  skipped: Skipped[];
}

export const checkpoint = operation({
  name: "workspace checkpoint",
  summary: "Record the files as a revision on top of the base, and make that the base",
  role: "contributor",
  input: {
    message: { type: "string", short: "m", help: "say why, on the timeline" },
    branch: BRANCH_FIELD,
    generation: GENERATION_FIELD,
    operationId: { type: "string", value: "ID", help: "make a repeat of this call return the first result" },
  },
  async run(context, { message, branch: typed, generation, operationId: id }): Promise<Checkpoint> {
    const { store, checkout } = context;
    const branch = typed === undefined ? undefined : branchRef(typed);
    const once =
      id === undefined ? undefined : { id, input: { checkpoint: checkout.id, message, branch, generation } };
    return withWorkspace(context, undefined, async (workspace) => {
      if (once && (await store.state.read((reader) => operationResults.get(reader, [once.id])))) {
        const outcome = await store.state.transact<Outcome>(() => Promise.reject(forgotten()), once);
        return { ...outcome, changes: [], skipped: [] };
      }
      checkGeneration(workspace, generation);
      await checkNotMerging(store, workspace);
      const followed = { ...workspace, branch: branch ?? workspace.branch };
      return checkpointWorkspace(context, followed, { message, once });
    });
  },
});

/** For what would record a merge's files without its second parent, or change the scope under it. */
export async function checkNotMerging(store: Store, workspace: Workspace): Promise<void> {
  if (!(await sessionOf(store, workspace))) return;
  throw new SkeinError("conflict", "a merge is under way in this workspace", {
    hint: "end it with `skein merge continue` or `skein merge abort`",
  });
}

function forgotten(): SkeinError {
  return new SkeinError("stale", "the result of that operation id has just expired");
}

interface CheckpointOptions {
  message?: string | undefined;
  once?: OperationId | undefined;
  /** The new revision takes the base's place in history, and does not follow it. */
  isAmending?: boolean;
}

/** It changes no file, and moves the base and the branch in one transaction, so a kill leaves all of it or none. */
export async function checkpointWorkspace(
  { store, checkout, actor }: WorkspaceContext,
  workspace: Workspace,
  { message, once, isAmending }: CheckpointOptions,
): Promise<Checkpoint> {
  const { objects } = store;
  const { base, branch } = workspace;
  const captured = await capture(store, checkout);
  const [baseTree, tree] = [await baseTreeOf(objects, workspace), captured.tree];
  await checkReadable(objects, baseTree, captured.skipped);
  const changes = (await diffTrees(objects, baseTree, tree)).map(summarize);
  const created = !base || changes.length > 0;
  const followed = created && base ? [base.id] : [];
  const parents =
    created && base && isAmending ? (await new CommitGraph(objects).node(base.id)).parents : followed;
  const revision = created ? await objects.write((writer) => writeRevision(writer, tree, parents)) : base.id;
  const update = await advanceBranch(store, branch, revision);
  const next = { ...workspace, base: linkTo(revision), generation: workspace.generation + Number(created) };
  const { generation } = next;
  const outcome = {
    revision,
    parents,
    created,
    generation,
    branch,
    isBranchLeft: Boolean(branch && !update),
  };

  const words = message && (await headlineOf(message));
  await store.state.transact(async (tx) => {
    putWorkspace(tx, next, "checkpoint", actor);
    if (update) await stageRefUpdates(tx, [update], actor);
    return outcome;
  }, once);
  const draft = { cause: "checkpoint", actor, words, always: created, subject: revision } as const;
  await enter(store, { ...captured, base: revision, workspace: next }, draft);
  return { ...outcome, changes, skipped: captured.skipped };
}
