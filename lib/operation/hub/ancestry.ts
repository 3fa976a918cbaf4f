import { decodeCommit } from "../../../objects-format/commit.ts";
import type { ObjectId } from "../../../objects-format/object.ts";
import type { ObjectReader } from "../../store/objects/object-store.ts";

export const MOST_ANCESTORS = 1024;

/** Up to `most` ancestors of these commits, nearest first: asking about them ahead spares a round trip for each. */
export async function nearAncestors(
  objects: ObjectReader,
  commits: ObjectId[],
  most: number,
): Promise<ObjectId[]> {
  const found = new Set(commits);
  const given = found.size;
  for (const id of found) {
    if (found.size >= given + most) break;
    const { type, body } = await objects.read(id);
    for (const parent of type === "commit" ? decodeCommit(body).parents : []) found.add(parent);
  }
  return [...found].slice(given, given + most);
}
