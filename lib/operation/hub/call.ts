import { randomUUID } from "node:crypto";
import { Link } from "../../../objects-format/cbor.ts";
import { decodeName } from "../../../objects-format/name.ts";
import { isObjectId, type ObjectId } from "../../../objects-format/object.ts";
import { isKind, SkeinError } from "../../base/errors.ts";
import { type Field, type Fields, spell } from "../fields.ts";
import type { Operation, OperationContext } from "../operation.ts";
import { pathOf } from "./address.ts";
import { lineOf } from "./connection.ts";
import { ask } from "./http.ts";
import { pullObjects, pushObjects } from "./transfer.ts";

/** Before each repeat of a request that is safe to send again. */
const PAUSES_MS = [0, 200, 800];

/**
 * Has the store's hub decide a shared operation. Objects follow their ids: those in the input are sent if the hub
 * misses one, and those in the result are brought when they are first read.
 */
export async function decideAtHub<Decided>(
  context: Pick<OperationContext, "store" | "env" | "actor" | "isConfirmed">,
  { name, role, input: fields }: Pick<Operation, "name" | "role" | "input">,
  input: Record<string, unknown>,
): Promise<Decided> {
  const { store, isConfirmed } = context;
  const line = await lineOf(context);
  const operationId = "operationId" in fields ? (input.operationId ?? randomUUID()) : undefined;
  const request = asRequest(fields, { ...input, operationId });
  const post = (): Promise<Decided> => ask({ ...line, isConfirmed }, pathOf(name, line.repository), request);
  async function send(): Promise<Decided> {
    let isInDoubt = false;
    for (let attempt = 0; ; attempt++) {
      try {
        return await post();
      } catch (error) {
        if (!(error instanceof SkeinError)) throw error;
        const pause = role === "reader" || operationId ? PAUSES_MS[attempt] : undefined;
        isInDoubt ||= wasCutOff(error) || Object(error.cause).name === "AbortError";
        if (pause !== undefined && wasCutOff(error))
          await new Promise((resolve) => setTimeout(resolve, pause));
        else if (!isInDoubt || role === "reader" || !isKind(error, "unreachable", "io")) throw error;
        else throw inDoubt(error, operationId);
      }
    }
  }

  const decided = await send().catch(async (error) => {
    if (!isKind(error, "missing_object")) throw error;
    const held: ObjectId[] = [];
    for (const id of new Set(idsIn(request))) if (await store.objects.has(id)) held.push(id);
    if (held.length === 0) throw error;
    // Even if nothing had to be sent: another command may have sent the same objects meanwhile.
    await pushObjects(line, store.objects, held);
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

/** A hub ended, or lost its database, with the request in hand. Another may answer. */
function wasCutOff({ kind, cause, details }: SkeinError): boolean {
  return kind === "io" || /^(ECONNRESET|EPIPE|50[234])$/.test(Object(cause).code ?? details?.status);
}

function inDoubt(cause: SkeinError, operationId: unknown): SkeinError {
  return new SkeinError(cause.kind, `${cause.message}; it may have acted on the request`, {
    hint: operationId
      ? `once it is up, the same command with --operation-id ${operationId} acts only if it has not`
      : "once it is up, look before you repeat the command",
    cause,
  });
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
