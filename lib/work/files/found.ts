// What a client says that it found in its checkout, and how work keeps that.
import { type GenericSchema, strictObject } from "valibot";
import { Link } from "../../../objects-format/cbor.ts";
import type { ObjectId } from "../../../objects-format/object.ts";
import type { ActorId } from "../../operation/actor.ts";
import type { ObjectReader } from "../../store/objects/object-store.ts";
import { turnRecords } from "../../timeline/changes.ts";
import { COUNT, HEX_ID, PLACE, PLACE_ENTRIES } from "../fields.ts";
import { type Files, hasFilesToBring, type Work } from "../items.ts";

export interface FoundFiles extends Omit<Files, "changes"> {
  changes: ObjectId;
}

export const FOUND_FILES = {
  ...PLACE,
  schema: strictObject({
    ...PLACE_ENTRIES,
    changes: HEX_ID,
    snapshot: HEX_ID,
    count: COUNT,
  }) as GenericSchema<FoundFiles>,
} as const;

/** Fails unless the record of the changes is stored. */
export async function linkFiles(
  objects: ObjectReader,
  found: FoundFiles | undefined,
): Promise<Files | undefined> {
  if (found) await turnRecords.read(objects, found.changes);
  return found && { ...found, changes: new Link(found.changes) };
}

/** Files that are still to be brought are not written over: this lead's edits are found when they are. */
export function withFiles(work: Work, files: Files | undefined, actor: ActorId): Work {
  if (!files || hasFilesToBring(work, files)) return work;
  const { changes, count, snapshot, ...place } = files;
  return { ...work, files, stints: [{ ...place, actor }], isUnbrought: undefined };
}
