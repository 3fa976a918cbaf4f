import { Link } from "../../../objects-format/cbor.ts";
import { EMPTY_TREE_ID } from "../../../objects-format/object.ts";
import { Mode } from "../../../objects-format/tree.ts";
import { SkeinError } from "../../base/errors.ts";
import { isSafePath } from "../../base/paths.ts";
import { displayPath } from "../../base/text.ts";
import { perform } from "../../operation/context.ts";
import { type OperationContext, operation } from "../../operation/operation.ts";
import { OPERATION_ID, once, sharedOperation } from "../../operation/shared.ts";
import { resolveCommit, resolveTree, treeOf, writeRevision } from "../../source/revisions.ts";
import type { Skipped } from "../../source/skipped.ts";
import { diffTrees } from "../../source/tree-diff.ts";
import { missingObject, type ObjectStore, readBody } from "../../store/objects/object-store.ts";
import type { Store } from "../../store/store.ts";
import { syncForChange } from "../target/git-tie.ts";
import {
  CHANGE_FIELD,
  type Change,
  checkOpen,
  type ReviewContext,
  requireChange,
  VERSION_FIELD,
} from "./changes.ts";
import { checkNotUnderWay, type Work, workOfWorkspace } from "./checkout-work.ts";
import { workOfGitCheckout } from "./git-work.ts";
import { changeHere, fillChange, lastChangeOf, workHere, workingHere } from "./here.ts";
import { type Revised, restack, revise } from "./revise.ts";
import { type ChangeView, showChange } from "./show.ts";
import { addOmissions, OMIT_FIELD } from "./terms.ts";

const SUBMIT_FIELDS = {
  change: CHANGE_FIELD,
  revision: { type: "string", value: "REV", help: "take this revision, and not the working files" },
  base: {
    type: "string",
    value: "REV",
    help: "what that revision was written against, whatever its history says",
  },
  omit: OMIT_FIELD,
  version: VERSION_FIELD,
  operationId: OPERATION_ID,
} as const;

export const submitWork = sharedOperation({
  name: "change submit",
  summary: "Make a stored revision the work of a change",
  role: "contributor",
  input: { ...SUBMIT_FIELDS, revision: { ...SUBMIT_FIELDS.revision, required: true } },
  decide(context, { operationId, ...input }): Promise<Revised> {
    const { store } = context;
    const operation = once(operationId, ["change submit", input]);
    return revise(
      context,
      { action: "checkpoint", ...input, operation },
      async (change, { target, omissions }) => {
        const edit = await restack(store, target, {
          ...change,
          ...(await workOf(store.objects, input.revision, input.base)),
        });
        await checkFiles(store.objects, edit.context);
        return { ...edit, context: { ...edit.context, omissions: addOmissions(omissions, input.omit) } };
      },
    );
  },
});

/** With a base, only the files count: the revision's own history stays out of the target's. */
async function workOf(
  objects: ObjectStore,
  revision: string,
  base: string | undefined,
): Promise<Pick<Change, "source" | "fork">> {
  const source = new Link(revision);
  await readBody(objects, source.id, "commit");
  if (base === undefined) return { source };
  const [tree, fork] = [await treeOf(objects, revision), await treeOf(objects, new Link(base).id)];
  return {
    source: new Link(await objects.write((writer) => writeRevision(writer, tree))),
    fork: new Link(fork),
  };
}

/** The target's files are whole already, so only what differs from them is looked at. */
async function checkFiles(objects: ObjectStore, { base, revision }: Partial<ReviewContext>): Promise<void> {
  const from = base ? await treeOf(objects, base.id) : EMPTY_TREE_ID;
  for (const { path, after } of await diffTrees(objects, from, await treeOf(objects, revision!.id))) {
    if (after && !isSafePath(path))
      throw new SkeinError("bad_input", `${displayPath(path)} is not a safe path to land`);
    if (after && after.mode !== Mode.gitlink && !(await objects.has(after.id))) throw missingObject(after.id);
  }
}

export const checkpointChange = operation({
  name: "change checkpoint",
  summary: "Make the working files a change's next version, merged onto its target",
  role: "contributor",
  input: SUBMIT_FIELDS,
  async run(context, input): Promise<Revised & { skipped: Skipped[] }> {
    const { store } = context;
    const working = await workingHere(context);
    const named = input.change ?? working?.change;
    if (input.revision !== undefined) {
      await syncForChange(context, named);
      const revision = await resolveCommit(store, input.revision);
      const base = input.base === undefined ? undefined : await resolveTree(store, input.base);
      return { ...(await submitWork.run(context, { ...input, change: named, revision, base })), skipped: [] };
    }
    if (input.base !== undefined) throw new SkeinError("usage", "--base needs --revision");
    if (named === undefined)
      throw new SkeinError("not_found", "no change was started in this checkout, or on this branch of it", {
        hint: "`skein change start REQUEST` starts one; `skein change checkpoint CHANGE` goes on with one here",
      });
    await syncForChange(context, named);
    const view = await perform(context, showChange, { change: named });
    const { change, target, state } = view;
    const isMoving = working?.change !== change;
    const hint = `run this where change ${change} is worked on, or in a checkout that has no open change`;
    if (working && isMoving) await checkNotUnderWay(context, working.change, hint);
    const { skipped, taken, ...work } = context.checkout.git
      ? await workOfGitCheckout(context, target)
      : await workOfWorkspace(context, isMoving || state !== "open" ? undefined : working?.taken);
    if (isMoving) await checkNotEmptied(store.objects, view, work);
    const revised = await submitWork.run(context, { ...input, change, ...work });
    await workHere(store, context.checkout, { change, taken });
    return { ...revised, skipped };
  },
});

/** Whoever names a change in a checkout with no edits has mistaken the directory. */
async function checkNotEmptied(
  objects: ObjectStore,
  { change, files, conflicts, base: tip }: ChangeView,
  { revision, base = tip }: Pick<Work, "revision" | "base">,
): Promise<void> {
  if (!base || files.length + conflicts.length === 0) return;
  if ((await treeOf(objects, revision)) !== (await treeOf(objects, base))) return;
  throw new SkeinError("conflict", `change ${change} is worked on elsewhere, and there are no edits here`, {
    hint: "run this where it is worked on",
  });
}

export const prepareChange = sharedOperation({
  name: "change prepare",
  summary: "Merge a change onto its target as that is now, or onto another change",
  role: "contributor",
  input: {
    change: CHANGE_FIELD,
    after: { type: "string", value: "CHANGE", help: "put it on top of this change, to land right after it" },
    alone: { type: "boolean", help: "take it off the change that it was put on" },
    version: VERSION_FIELD,
    operationId: OPERATION_ID,
  },
  async prepare(context, input) {
    const filled = await fillChange(context, input);
    await syncForChange(context, filled.change);
    return filled;
  },
  decide(context, { operationId, ...input }): Promise<Revised> {
    const { store } = context;
    const { after, alone } = input;
    if (alone && after !== undefined) throw new SkeinError("usage", "give --after or --alone, not both");
    const operation = once(operationId, ["change prepare", input]);
    return revise(context, { action: "prepare", ...input, operation }, async (change, { target }) => {
      if (after !== undefined) await checkOrder(store, change.id, after);
      const edit = await restack(store, target, {
        ...change,
        after: alone ? undefined : (after ?? change.after),
      });
      if (after !== undefined && edit.work?.after !== after)
        throw new SkeinError("refused", `change ${after} holds nothing that could land on ${target}`, {
          hint: `see \`skein change show ${after}\``,
        });
      return edit;
    });
  },
});

function checkOrder({ state }: Store, id: string, after: string): Promise<void> {
  return state.read(async (reader) => {
    checkOpen(await requireChange(reader, after));
    const seen = new Set([id]);
    for (let ahead: string | undefined = after; ahead; ahead = (await requireChange(reader, ahead)).after) {
      if (seen.has(ahead)) throw new SkeinError("bad_input", `change ${ahead} would come after itself`);
      seen.add(ahead);
    }
  });
}

export interface Refreshed extends Revised {
  /** The working files here are the change's, and have been taken. */
  isHere: boolean;
  skipped: Skipped[];
}

/** Brings a change up to date with its target and, in the checkout where it is worked on, with the files. */
export async function refreshChange(
  context: OperationContext,
  named: string | undefined,
): Promise<Refreshed> {
  const here = (await changeHere(context)) ?? (await strandedChange(context));
  const change = named ?? here;
  if (here !== undefined && change === here)
    return { ...(await perform(context, checkpointChange, { change })), isHere: true };
  return { ...(await perform(context, prepareChange, { change })), isHere: false, skipped: [] };
}

/** Many make their topic branch only after starting. A change that holds nothing loses nothing by following. */
async function strandedChange(context: OperationContext): Promise<string | undefined> {
  const change = await lastChangeOf(context);
  if (change === undefined) return undefined;
  const { state, files, conflicts } = await perform(context, showChange, { change });
  return state === "open" && files.length + conflicts.length === 0 ? change : undefined;
}
