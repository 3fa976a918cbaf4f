import type { Link } from "../../../objects-format/cbor.ts";
import { plainLine } from "../../base/text.ts";
import type { Store } from "../../store/store.ts";
import { turnRecords } from "../../timeline/changes.ts";
import { promisesTouching } from "./touching.ts";
import { type PromiseSummary, summarizePromises } from "./views.ts";

const MOST_TOLD = 10;
const LONGEST_TOLD = 200;

/** Part of the answer to work that touches a promise. */
export interface ToldPromises {
  promises?: PromiseSummary[] | undefined;
  /** How many more there are than were told. */
  morePromises?: number | undefined;
}

/** The promises on the paths that work names, and on the files that it has changed, named or not. */
export async function promisesForWork(
  { state, objects }: Store,
  { paths, files }: { paths: readonly string[]; files?: { changes: Link } | undefined },
): Promise<ToldPromises> {
  const changed = files ? (await turnRecords.read(objects, files.changes.id)).changes : [];
  const all = [...paths, ...changed.map(({ path }) => path)];
  const rows = await state.read((reader) => promisesTouching(reader, all));
  if (rows.length === 0) return {};
  const promises = (await summarizePromises(objects, rows.slice(0, MOST_TOLD))).map((promise) => ({
    ...promise,
    commitment: plainLine(promise.commitment, LONGEST_TOLD),
  }));
  return { promises, morePromises: rows.length - promises.length || undefined };
}
