import { FormatError } from "../../../objects-format/format-error.ts";
import {
  EMPTY_TREE_ID,
  type GitObject,
  type ObjectId,
  type ObjectType,
} from "../../../objects-format/object.ts";
import { isKind, SkeinError } from "../../base/errors.ts";
import type { ObjectReader } from "../objects/object-store.ts";
import { asRecord } from "../objects/records.ts";
import { type Edge, Reach } from "../reach.ts";
import { checkContent, hasCheckedContent } from "../strict-files.ts";
import { checkForm } from "../strict-objects.ts";
import type { ReceiveOptions } from "./receive-pack.ts";
import type { PackContents, ScannedEntry } from "./scan-pack.ts";

/** Refuses a pack that holds a malformed object, or fails `checkLinks` from any of its objects. */
export function strictChecks(): Pick<ReceiveOptions, "inspect" | "check"> {
  const roots: ObjectId[] = [];
  return {
    inspect(id, object) {
      requireWellFormed(id, object);
      if (object.type !== "blob" || asRecord(object.body)) roots.push(id);
    },
    async check(objects, contents) {
      const missing = (id: ObjectId, from: ObjectId): Error =>
        new SkeinError("bad_input", `object ${from} names ${id}, which is in neither the pack nor the store`);
      await checkLinks(objects, contents, { roots, missing });
    },
  };
}

export function requireWellFormed(id: ObjectId, object: GitObject): void {
  try {
    checkForm(object);
  } catch (error) {
    if (!(error instanceof FormatError || isKind(error, "bad_input"))) throw error;
    throw new FormatError(`${object.type} ${id} is malformed: ${error.message}`);
  }
}

export interface LinkCheck {
  roots: readonly ObjectId[];
  /** The types of objects in the store, which then need not be looked up. It grows. */
  stored?: Map<ObjectId, ObjectType>;
  missing(id: ObjectId, from: ObjectId): Error;
}

/**
 * Walks a pack from `roots`, and returns the entries that they lead to. Refuses an unsafe `.gitmodules`, and a link
 * to what neither the pack nor the store has. It stops at the store's objects: having one means having all below it.
 */
export async function checkLinks(
  objects: ObjectReader,
  contents: PackContents,
  { roots, stored = new Map(), missing }: LinkCheck,
): Promise<Set<ScannedEntry>> {
  const reached = new Set<ScannedEntry>();
  const checkedFiles = new Set<string>();

  async function lookUp(id: ObjectId, from: ObjectId): Promise<ObjectType> {
    if (id !== EMPTY_TREE_ID && !(await objects.has(id))) throw missing(id, from);
    stored.set(id, id === EMPTY_TREE_ID ? "tree" : (await objects.header(id)).type);
    return stored.get(id)!;
  }

  // Files are not followed, so the walk remembers only trees, commits and records.
  async function narrow(from: ObjectId, edges: Edge[]): Promise<Edge[]> {
    const followed: Edge[] = [];
    for (const edge of edges) {
      const { id, type } = edge;
      const entry = contents.get(id);
      if (!entry && edge.isPrivate) continue;
      const actual = entry?.type ?? stored.get(id) ?? (await lookUp(id, from));
      if (type && type !== actual)
        throw new SkeinError("bad_input", `object ${from} names ${id} as a ${type}, but it is a ${actual}`);
      if (entry) reached.add(entry);
      // With no path and the entry's own id, what the walk keeps holds on to none of the tree's text.
      if (entry && type !== "blob") followed.push({ id: entry.id, type, path: "", root: "" });
      const name = type === "blob" && edge.path;
      if (!name || !hasCheckedContent(name) || checkedFiles.has(id + name)) continue;
      checkedFiles.add(id + name);
      await checkContent(objects, name, id);
    }
    return followed;
  }

  const starts = roots.filter((id) => contents.has(id));
  for (const id of starts) reached.add(contents.get(id)!);
  const onTrouble = (_edge: Edge, error: SkeinError): never => {
    throw error.cause ?? error;
  };
  await new Reach(objects, { narrow, onTrouble }).add(starts.map((id) => ({ id, path: "", root: "" })));
  return reached;
}
