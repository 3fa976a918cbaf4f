import type { Link } from "../../../objects-format/cbor.ts";
import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import { contractRecords } from "../../evidence/contract.ts";
import type { ActorId } from "../../operation/actor.ts";
import { OPERATION_ID, once, sharedOperation } from "../../operation/shared.ts";
import { RecordKind } from "../../store/objects/records.ts";
import { KeySpace, nextInSequence } from "../../store/state/key-space.ts";
import type { Store } from "../../store/store.ts";
import { checkExpectation, EXPECTATION } from "./revise.ts";
import { findPromise, nameOfPromise, PROMISE, type PromiseEvent } from "./rows.ts";
import { cleanText } from "./terms.ts";

/** Someone's word about one version. It changes nothing, and is no evidence. */
interface Report {
  about: { version: number; digest: ObjectId };
  summary: string;
  by: ActorId;
  time: number;
}

export interface ReportView extends Omit<Report, "time"> {
  number: number;
  time: string;
}

const reportRecords = new RecordKind<Report>("promise-report", 1);
/** By promise, then in order. */
const reports = new KeySpace<Link>("promise/report");

export const reportOnPromise = sharedOperation({
  name: "promise report",
  summary: "Tell a promise's steward what you found; it proves and changes nothing",
  role: "contributor",
  input: {
    promise: PROMISE,
    summary: {
      type: "string",
      short: "m",
      value: "TEXT",
      required: true,
      help: "what you found, or would change",
    },
    ...EXPECTATION,
    operationId: OPERATION_ID,
  },
  async decide({ store: { objects, state }, actor }, { operationId, ...input }) {
    const row = await state.read((reader) => findPromise(reader, input.promise));
    const id = nameOfPromise(row.number);
    const contract = await contractRecords.read(objects, row.contract.id);
    const about = { version: contract.number, digest: row.contract.id };
    const report = {
      about,
      summary: await cleanText("summary", input.summary),
      by: actor,
      time: Date.now(),
    };
    const link = await objects.write((writer) => reportRecords.write(writer, report));
    return state.transact(
      async (tx) => {
        if (row.state === "retired") throw new SkeinError("refused", `${id} is retired`);
        checkExpectation(row, contract, input);
        const number = await nextInSequence(tx, `promise-report/${row.number}`);
        reports.put(tx, [row.number, number], link);
        tx.emit<PromiseEvent>({
          type: "promise",
          promise: id,
          kind: "report",
          contract: about.digest,
          actor,
        });
        return { id, report: number, ...about };
      },
      once(operationId, ["promise report", actor, input]),
    );
  },
});

/** Newest first. */
export async function reportsOn(
  { objects, state }: Store,
  promise: number,
  limit: number,
  before: number | undefined,
): Promise<ReportView[]> {
  const options = { reverse: true, limit, before: before === undefined ? undefined : [promise, before] };
  const views: ReportView[] = [];
  for (const { parts, value } of await state.read((reader) => reports.list(reader, [promise], options))) {
    const report = await reportRecords.read(objects, value.id);
    views.push({ number: Number(parts[1]), ...report, time: new Date(report.time).toISOString() });
  }
  return views;
}
