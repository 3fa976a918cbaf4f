import { randomUUID } from "node:crypto";
import { Link } from "../../../objects-format/cbor.ts";
import { decodeName } from "../../../objects-format/name.ts";
import { isObjectId, type ObjectId } from "../../../objects-format/object.ts";
import { isKind } from "../../base/errors.ts";
import { type Field, type Fields, spell } from "../fields.ts";
import type { OperationContext } from "../operation.ts";
import { pathOf } from "./address.ts";
import { lineOf } from "./connection.ts";
import { ask } from "./http.ts";
import { pullObjects, pushObjects } from "./transfer.ts";

/**
 * Has the store's hub decide a shared operation. Objects follow their ids: those in the input are sent if the hub
 * misses one, and those in the result are brought when they are first read.
 */
export async function decideAtHub<Decided>(
  context: Pick<OperationContext, "store" | "env" | "actor">,
  { name, input: fields }: { name: string; input: Fields },
  input: Record<string, unknown>,
): Promise<Decided> {
  const { store } = context;
  const line = await lineOf(context);
  const operationId = "operationId" in fields ? (input.operationId ?? randomUUID()) : undefined;
  const request = asRequest(fields, { ...input, operationId });
  const send = (): Promise<Decided> => ask(line, pathOf(name, line.repository), request);

  const decided = await send().catch(async (error) => {
    // With an operation id, a request whose answer was lost is safe to send again.
    if (operationId && isKind(error, "unreachable") && Object(error.cause).code === "ECONNRESET")
      return send();
    if (!isKind(error, "missing_object")) throw error;
    const held: ObjectId[] = [];
    for (const id of new Set(idsIn(request))) if (await store.objects.has(id)) held.push(id);
    if ((await pushObjects(line, store.objects, held)) === 0) throw error;
    return send();
  });
  for (const id of idsIn(decided)) {
    store.objects.promised.set(id, async () => {
      await pullObjects(line, store, [id]).catch(
        (error) => isKind(error, "missing_object") || Promise.reject(error),
      );
    });
  }
  return decided;
}

/** The JSON request that completes to this input. */
export function asRequest(fields: Fields, input: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(fields).flatMap(([name, field]) => {
    const value = input[name];
    if (value === undefined || field.type === "file") return [];
    const spelt = field.list
      ? (value as unknown[]).map((item) => spellItem(field, item))
      : spellItem(field, value);
    return [[spell(name, "_"), spelt]];
  });
  return Object.fromEntries(entries);
}

function spellItem({ type }: Field, item: unknown): unknown {
  if (type === "duration") return `${item}ms`;
  if (type === "path") return item || ".";
  return item instanceof Uint8Array ? decodeName(item) : item;
}

function* idsIn(value: unknown): Generator<ObjectId> {
  if (value instanceof Link) yield value.id;
  else if (typeof value === "string" && isObjectId(value)) yield value;
  else if (typeof value === "object" && value !== null && !(value instanceof Uint8Array))
    for (const each of Object.values(value)) yield* idsIn(each);
}
