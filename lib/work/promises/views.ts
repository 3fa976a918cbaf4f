import type { ObjectId } from "../../../objects-format/object.ts";
import { type Contract, contractRecords } from "../../evidence/contract.ts";
import type { ActorId } from "../../operation/actor.ts";
import type { ObjectReader } from "../../store/objects/object-store.ts";
import { nameOfPromise, type PromiseRow, type PromiseState } from "./rows.ts";

/** One version. Its texts are `author`'s, or an earlier version's author's. */
export interface VersionView extends Omit<Contract, "number" | "time" | "previous" | "amendment"> {
  version: number;
  digest: ObjectId;
  previous: ObjectId | undefined;
  /** `create`, `propose`, `adopt`, `amend`, `correct`, `transfer`, `recover` or `retire`. */
  kind: string;
  reason: string | undefined;
  time: string;
}

export interface PromiseView extends VersionView {
  id: string;
  state: PromiseState;
}

/** Enough to say what is promised, and who stands behind the words. */
export interface PromiseSummary {
  id: string;
  state: PromiseState;
  version: number;
  commitment: string;
  /** Its steward; for a proposal, whoever made it. */
  by: ActorId;
}

export function viewVersion(
  digest: ObjectId,
  { number, time, previous, amendment, ...terms }: Contract,
): VersionView {
  return {
    version: number,
    digest,
    previous: previous?.id,
    kind: amendment?.kind ?? (terms.steward ? "create" : "propose"),
    reason: amendment?.reason,
    time: new Date(time).toISOString(),
    ...terms,
  };
}

export async function viewPromise(
  objects: ObjectReader,
  { number, state, contract }: PromiseRow,
): Promise<PromiseView> {
  const version = viewVersion(contract.id, await contractRecords.read(objects, contract.id));
  return { id: nameOfPromise(number), state, ...version };
}

export async function summarizePromises(
  objects: ObjectReader,
  rows: readonly PromiseRow[],
): Promise<PromiseSummary[]> {
  const summaries: PromiseSummary[] = [];
  for (const row of rows) {
    const { id, state, version, commitment, steward, author } = await viewPromise(objects, row);
    summaries.push({ id, state, version, commitment, by: steward ?? author });
  }
  return summaries;
}
