import type { Link } from "../../../objects-format/cbor.ts";
import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import type { Approval } from "../../evidence/gate/approvals.ts";
import type { ActorId } from "../../operation/actor.ts";
import type { Field } from "../../operation/fields.ts";
import { RecordKind } from "../../store/objects/records.ts";
import { KeySpace } from "../../store/state/key-space.ts";
import type { StateReader, Transaction } from "../../store/state/transaction.ts";
import type { Consent } from "../consent.ts";

export const CHANGE_FIELD = {
  type: "string",
  positional: true,
  value: "CHANGE",
  help: "by default this checkout's change, or else the only open one",
} as const satisfies Field;

export const VERSION_FIELD = {
  type: "integer",
  value: "N",
  help: "fail unless the change is at this version",
} as const satisfies Field;

/** What is put up for review. Each version of a change has one. */
export interface ReviewContext {
  repository: string;
  change: string;
  changeVersion: number;
  contract: Link;
  target: string;
  /** The target's version and revision that it would land on. */
  targetVersion: number;
  base?: Link | undefined;
  /** What the target would become: `base` if nothing has changed, or if there are conflicts. */
  revision?: Link | undefined;
  conflicts: string[];
  /** What its author says is left out or unknown. */
  omissions: string[];
}

export const contextRecords = new RecordKind<ReviewContext>("review-context", 1);

export interface Change {
  id: string;
  /** Its place among all changes, in the order of starting. */
  number: number;
  state: "open" | "landed" | "abandoned";
  version: number;
  context: Link;
  author: ActorId;
  /** The work, before any merge with the target. */
  source?: Link | undefined;
  /** The tree that it was written against, for work whose history does not say. */
  fork?: Link | undefined;
  /** The change on top of which it is to land. */
  after?: string | undefined;
  /** The target's version that it made. */
  landedAs?: number | undefined;
}

export type ApprovalRow = Approval & Consent & { time: number };

export interface ChangeEvent {
  type: "change";
  action: "start" | "checkpoint" | "prepare" | "amend" | "approve" | "revoke" | "land" | "reopen" | "abandon";
  change: string;
  version: number;
  context: ObjectId;
  actor: ActorId;
}

export const changes = new KeySpace<Change>("change");
/** By change and version: the context of each but the newest. Only a purge drops one. */
export const changeVersions = new KeySpace<Link>("change-version");
/** By `open` or `all`, and number: the id. */
export const changeOrder = new KeySpace<string>("change-order");
/** By change, version and the approval's id. */
export const approvals = new KeySpace<ApprovalRow>("approval");

export const MOST_APPROVALS = 64;

export async function requireChange(state: StateReader, id: string | undefined): Promise<Change> {
  const open = id === undefined ? await changeOrder.list(state, ["open"], { limit: 2 }) : [];
  if (open.length > 1)
    throw new SkeinError("ambiguous", "several changes are open, and none is this checkout's", {
      hint: "name one; `skein change list` shows them",
    });
  const wanted = id ?? open[0]?.value;
  const change = wanted !== undefined && (await changes.get(state, [wanted]));
  if (change) return change;
  throw new SkeinError(
    "not_found",
    id === undefined ? "no change is open" : `there is no change ${quoted(id)}`,
    {
      hint:
        id === undefined ? "`skein change start REQUEST` starts one" : "`skein change list --all` shows them",
    },
  );
}

export function checkOpen({ id, state, landedAs }: Change): void {
  if (state === "open") return;
  throw new SkeinError(
    "stale",
    `change ${id} has ${state === "landed" ? "landed" : "been abandoned"} already`,
    {
      hint: "`skein change list` shows those that are open, and `skein change start REQUEST` starts another",
      details: { change: id, state, landedAs },
    },
  );
}

export function putChange(
  tx: Transaction,
  change: Change,
  action: ChangeEvent["action"],
  actor: ActorId,
): void {
  const { id, number, state } = change;
  changes.put(tx, [id], change);
  if (state === "open") changeOrder.put(tx, ["open", number], id);
  else changeOrder.delete(tx, ["open", number]);
  emitChangeEvent(tx, change, action, actor);
}

export function emitChangeEvent(
  tx: Transaction,
  { id, version, context }: Change,
  action: ChangeEvent["action"],
  actor: ActorId,
): void {
  tx.emit<ChangeEvent>({ type: "change", action, change: id, version, context: context.id, actor });
}

/** Those of the newest version that has any, oldest first. Earlier ones are void whatever happens. */
export async function latestApprovals(state: StateReader, change: string): Promise<ApprovalRow[]> {
  const rows = await approvals.list(state, [change], { reverse: true, limit: MOST_APPROVALS });
  return rows
    .filter(({ parts }) => parts[1] === rows[0]!.parts[1])
    .map(({ value }) => value)
    .sort((left, right) => left.time - right.time);
}

export function putApproval(tx: Transaction, approval: ApprovalRow): void {
  const { change, version } = approval.binding;
  approvals.put(tx, [change!, version!, approval.id], approval);
}
