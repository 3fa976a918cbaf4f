// A hub that has an object has all that it leads to, so either side stops wherever the other has one.
import { EMPTY_TREE_ID, type ObjectId } from "../../../objects-format/object.ts";
import { MAX_RECORD_BYTES } from "../../../objects-format/record.ts";
import { SkeinError } from "../../base/errors.ts";
import { DiskObjects } from "../../store/objects/disk-objects.ts";
import { hashObject, type ObjectReader, type ObjectWriter } from "../../store/objects/object-store.ts";
import { type Edge, edgesOf } from "../../store/reach.ts";
import type { LocalStore } from "../../store/store.ts";
import { MOST_IDS, pathOf } from "./address.ts";
import { MOST_ANCESTORS, nearAncestors } from "./ancestry.ts";
import { ask, bodyOf, type HubLine, post, readAnswer } from "./http.ts";
import { decodeObjects, encodeObjects } from "./object-stream.ts";

export interface RepositoryLine extends HubLine {
  repository: string;
}

type Want = Pick<Edge, "id" | "type">;
const NOWHERE = { path: "", root: "" };

/** Sends what the hub lacks of these objects and all that they lead to, but for private links. Returns how many. */
export async function pushObjects(
  line: RepositoryLine,
  objects: ObjectReader,
  roots: ObjectId[],
): Promise<number> {
  const isMissing = new Map<ObjectId, boolean>();
  const children = new Map<ObjectId, ObjectId[]>();
  let level: Want[] = roots.map((id) => ({ id }));
  for (let ahead = 1; level.length > 0; ahead = Math.min(ahead * 2, MOST_ANCESTORS)) {
    const unknown = level.filter(({ id }) => !isMissing.has(id));
    const commits = unknown.filter(({ type }) => type === "commit").map(({ id }) => id);
    const ids = [
      ...new Set([...unknown.map(({ id }) => id), ...(await nearAncestors(objects, commits, ahead))]),
    ];
    for (let at = 0; at < ids.length; at += MOST_IDS) {
      const asked = ids.slice(at, at + MOST_IDS);
      const answer = await ask<{ missing: ObjectId[] }>(line, pathOf("objects missing", line.repository), {
        ids: asked,
      });
      const missing = new Set(answer.missing);
      for (const id of asked) isMissing.set(id, missing.has(id));
    }
    const next: Want[] = [];
    for (const want of level) {
      if (!isMissing.has(want.id)) next.push(want);
      else if (isMissing.get(want.id) && !children.has(want.id)) {
        const edges = await publicEdges(objects, want);
        children.set(
          want.id,
          edges.map(({ id }) => id),
        );
        for (const edge of edges) level.push(edge);
      }
    }
    level = next;
  }
  if (children.size === 0) return 0;
  const body = encodeObjects(Array.from(childrenFirst(roots, children), (id) => ({ objects, id })));
  await readAnswer(line, await post(line, pathOf("objects write", line.repository), body));
  return children.size;
}

async function publicEdges(objects: ObjectReader, { id, type }: Want): Promise<Want[]> {
  if (type === "blob" || (!type && (await objects.header(id)).size > MAX_RECORD_BYTES)) return [];
  return edgesOf(await objects.read(id), NOWHERE).edges.filter(isShared);
}

function isShared({ id, isPrivate }: Edge): boolean {
  return !isPrivate && id !== EMPTY_TREE_ID;
}

function childrenFirst(roots: ObjectId[], children: ReadonlyMap<ObjectId, ObjectId[]>): Set<ObjectId> {
  const ordered = new Set<ObjectId>();
  const opened = new Set<ObjectId>();
  for (const stack = roots.filter((id) => children.has(id)); stack.length > 0; ) {
    const id = stack.at(-1)!;
    if (opened.has(id)) ordered.add(stack.pop()!);
    else
      for (const child of children.get(id)!) if (children.has(child) && !opened.has(child)) stack.push(child);
    opened.add(id);
  }
  return ordered;
}

/** Brings these objects and all that they lead to, in one write. Whatever was not asked for is dropped. */
export async function pullObjects(
  line: RepositoryLine,
  store: LocalStore,
  roots: ObjectId[],
): Promise<number> {
  // A view without promises, which would start this pull again.
  const present = new DiskObjects(store.directory, store.scratch, store.lockTimeoutMs);
  const wanted = new Map<ObjectId, Want["type"]>();
  const brought = new Set<ObjectId>();
  async function want(edges: Want[]): Promise<void> {
    for (const { id, type } of edges) if (!brought.has(id) && !(await present.has(id))) wanted.set(id, type);
  }
  async function bring(writer: ObjectWriter, ids: ObjectId[], ancestors: number): Promise<void> {
    const response = await post(
      line,
      pathOf("objects read", line.repository),
      JSON.stringify({ ids, ancestors }),
    );
    for await (const object of decodeObjects(bodyOf(line, response), store.settings.get("sync.maxSize"))) {
      const id =
        "body" in object
          ? hashObject(object.type, object.body)
          : await writer.addStream(object, object.chunks);
      if (!wanted.has(id)) continue;
      const isFile = wanted.get(id) === "blob";
      wanted.delete(id);
      brought.add(id);
      if (!("body" in object)) continue;
      await writer.add(object.type, object.body);
      if (!isFile) await want(edgesOf(object, NOWHERE).edges.filter(isShared));
    }
    const lacking = ids.find((id) => wanted.has(id));
    if (lacking) throw new SkeinError("missing_object", `the hub did not send object ${lacking}`);
  }

  try {
    await want(roots.map((id) => ({ id })));
    await store.objects.write(async (writer) => {
      for (let ahead = 1; wanted.size > 0; ahead = Math.min(ahead * 2, MOST_ANCESTORS))
        await bring(writer, [...wanted.keys()].slice(0, MOST_IDS), ahead);
    });
  } finally {
    present.close();
  }
  return brought.size;
}
