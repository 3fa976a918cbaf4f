import type { ObjectId } from "../../objects-format/object.ts";
import { MAX_RECORD_BYTES, type SkeinRecord } from "../../objects-format/record.ts";
import { SkeinError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";
import { asRecord } from "../store/objects/records.ts";
import type { LocalStore } from "../store/store.ts";
import { openObject } from "./open-object.ts";
import { resolveName } from "./revisions.ts";

/** The record that a user named, of whatever kind. */
export async function readNamedRecord(
  store: LocalStore,
  name: string,
): Promise<{ id: ObjectId; record: SkeinRecord }> {
  const { id, type, size, body } = await openObject(store.objects, await resolveName(store, name));
  const record =
    type === "blob" && size <= MAX_RECORD_BYTES && asRecord(body ?? (await store.objects.read(id)).body);
  if (!record)
    throw new SkeinError("bad_input", `${quoted(name)} is a ${type} that is not a record`, {
      hint: "`skein cat-file -p` prints it",
    });
  return { id, record };
}
