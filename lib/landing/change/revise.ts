import { encodeValue, Link } from "../../../objects-format/cbor.ts";
import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import type { SharedContext } from "../../operation/shared.ts";
import type { OperationId } from "../../store/state/state.ts";
import type { Store } from "../../store/store.ts";
import { checkFences, transactPlanned } from "../planned.ts";
import { requireTarget } from "../target/targets.ts";
import { candidateOf } from "./candidate.ts";
import {
  type Change,
  type ChangeEvent,
  changeVersions,
  checkOpen,
  contextRecords,
  putChange,
  type ReviewContext,
  requireChange,
} from "./changes.ts";

export interface Revised {
  change: string;
  version: number;
  context: ObjectId;
  target: string;
  base: ObjectId | undefined;
  revision: ObjectId | undefined;
  conflicts: string[];
  after: string | undefined;
  /** False if what is up for review is as it was, so that approvals stand. */
  isNewVersion: boolean;
}

export interface Edit {
  work?: Pick<Change, "source" | "fork" | "after">;
  context: Partial<ReviewContext>;
}

export interface Revising {
  action: ChangeEvent["action"];
  change: string | undefined;
  version: number | undefined;
  operation: OperationId | undefined;
}

export function revisedOf(change: Change, context: ReviewContext, isNewVersion: boolean): Revised {
  const { id, version, after } = change;
  const { target, base, revision, conflicts } = context;
  const ids = { context: change.context.id, base: base?.id, revision: revision?.id };
  return { change: id, version, target, ...ids, conflicts, after, isNewVersion };
}

/** The one way in which an open change gets a new version. An edit that alters nothing makes none. */
export function revise(
  { store, actor }: SharedContext,
  { action, change: id, version, operation }: Revising,
  edit: (change: Change, context: ReviewContext) => Promise<Edit>,
): Promise<Revised> {
  return transactPlanned(store, operation, async () => {
    const before = await store.state.read((state) => requireChange(state, id));
    checkOpen(before);
    checkFences(`change ${before.id}`, { version: before.version }, { version });
    const old = await contextRecords.read(store.objects, before.context.id);
    const edited = await edit(before, old);
    const context = { ...old, ...edited.context };
    const isNewVersion = !isSame(context, old);
    const next = { ...before, ...edited.work };
    if (isNewVersion) {
      next.version++;
      const record = { ...context, changeVersion: next.version };
      next.context = await store.objects.write((writer) => contextRecords.write(writer, record));
    }
    return async (tx) => {
      const current = await requireChange(tx, before.id);
      checkOpen(current);
      if (!isSame(current, next)) {
        if (!isSame(current, before))
          throw new SkeinError("stale", `change ${before.id} was altered meanwhile`, {
            hint: "nothing was changed; repeat the command",
          });
        if (isNewVersion) changeVersions.put(tx, [before.id, before.version], before.context);
        putChange(tx, next, action, actor);
      }
      return revisedOf(next, context, isNewVersion);
    };
  });
}

function isSame(left: object, right: object): boolean {
  return Buffer.from(encodeValue(left)).equals(encodeValue(right));
}

/** Puts the work on the target as it is now or, while the change that it comes after can land, on that one. */
export async function restack(store: Store, name: string, work: NonNullable<Edit["work"]>): Promise<Edit> {
  const ahead = work.after === undefined ? undefined : await landableContext(store, work.after);
  const target = await store.state.read((state) => requireTarget(state, name));
  const isStacked = ahead?.target === name;
  const base = isStacked ? ahead.revision : target.revision ? new Link(target.revision) : undefined;
  const targetVersion = isStacked ? ahead.targetVersion + 1 : target.version;
  return {
    work: { source: work.source, fork: work.fork, after: isStacked ? work.after : undefined },
    context: { base, targetVersion, ...(await candidateOf(store, name, base, work)) },
  };
}

async function landableContext({ state, objects }: Store, id: string): Promise<ReviewContext | undefined> {
  const change = await state.read((reader) => requireChange(reader, id));
  const context = await contextRecords.read(objects, change.context.id);
  return change.state === "open" && context.revision?.id !== context.base?.id ? context : undefined;
}
