import type { Link } from "../../../objects-format/cbor.ts";
import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import type { ActorId } from "../../operation/actor.ts";
import type { Field } from "../../operation/fields.ts";
import { KeySpace } from "../../store/state/key-space.ts";
import type { StateReader, Transaction } from "../../store/state/transaction.ts";

export const PROMISE_STATES = ["active", "proposed", "retired"] as const;
export type PromiseState = (typeof PROMISE_STATES)[number];

export interface PromiseRow {
  number: number;
  state: PromiseState;
  /** The newest version. */
  contract: Link;
  paths: string[];
}

export interface PromiseEvent {
  type: "promise";
  promise: string;
  /** A version's kind, or `report`. */
  kind: string;
  contract: ObjectId;
  actor: ActorId;
}

export const promiseRows = new KeySpace<PromiseRow>("promise/item");
/** Numbers, by state and number. */
export const byState = new KeySpace<number>("promise/state");
/** Active promises' patterns, by the directory or file that each must lie in, and number. */
export const byPlace = new KeySpace<string[]>("promise/place");

export const PROMISE = {
  type: "string",
  positional: true,
  required: true,
  help: "its id, such as p1",
} as const satisfies Field;

export function nameOfPromise(number: number): string {
  return `p${number}`;
}

export function parsePromiseId(name: string): number {
  if (/^p?[1-9]\d{0,11}$/i.test(name)) return Number(name.replace(/^p/i, ""));
  throw new SkeinError("usage", `${quoted(name)} is not a promise's id, such as p1`, {
    hint: "see `skein promise list`",
  });
}

export async function findPromise(state: StateReader, name: string): Promise<PromiseRow> {
  const row = await promiseRows.get(state, [parsePromiseId(name)]);
  if (row) return row;
  throw new SkeinError("not_found", `there is no promise ${name}`, { hint: "see `skein promise list`" });
}

export async function promisesAt(state: StateReader, numbers: Iterable<number>): Promise<PromiseRow[]> {
  const rows: PromiseRow[] = [];
  for (const number of numbers) rows.push((await promiseRows.get(state, [number]))!);
  return rows;
}

/** Stores the row, keeps the indexes in step with it, and journals the version. */
export async function savePromise(
  tx: Transaction,
  row: PromiseRow,
  { kind, actor }: Pick<PromiseEvent, "kind" | "actor">,
): Promise<void> {
  const { number, state, contract } = row;
  const earlier = await promiseRows.get(tx, [number]);
  if (earlier) {
    byState.delete(tx, [earlier.state, number]);
    for (const place of placesOf(earlier).keys()) byPlace.delete(tx, [place, number]);
  }
  promiseRows.put(tx, [number], row);
  byState.put(tx, [state, number], number);
  for (const [place, patterns] of placesOf(row)) byPlace.put(tx, [place, number], patterns);
  tx.emit<PromiseEvent>({
    type: "promise",
    promise: nameOfPromise(number),
    kind,
    contract: contract.id,
    actor,
  });
}

function placesOf({ state, paths }: PromiseRow): Map<string, string[]> {
  const places = new Map<string, string[]>();
  for (const pattern of state === "active" ? paths : []) {
    const place = pattern.replace(/(^|\/)[^/]*[*?[].*/s, "");
    places.set(place, [...(places.get(place) ?? []), pattern]);
  }
  return places;
}
