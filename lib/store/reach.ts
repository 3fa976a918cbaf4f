import { linksIn } from "../../objects-format/cbor.ts";
import { decodeCommit } from "../../objects-format/commit.ts";
import { FormatError } from "../../objects-format/format-error.ts";
import {
  EMPTY_TREE_ID,
  type GitObject,
  type ObjectId,
  type ObjectType,
} from "../../objects-format/object.ts";
import { MAX_RECORD_BYTES } from "../../objects-format/record.ts";
import { decodeTag } from "../../objects-format/tag.ts";
import { decodeTree, entriesNotIn, Mode, typeOfMode } from "../../objects-format/tree.ts";
import { damaged, isKind, type SkeinError } from "../base/errors.ts";
import { joinPath } from "../base/paths.ts";
import { missingObject, type ObjectReader } from "./objects/object-store.ts";
import { asRecord } from "./objects/records.ts";
import type { StateReader } from "./state/transaction.ts";

/** A way to an object. */
export interface Edge {
  id: ObjectId;
  /** What the way says the object is. A link does not say. */
  type?: ObjectType | undefined;
  /** Its path in a tree, or the kind of record that it is. */
  path: string;
  /** The key that the way starts from. */
  root: string;
  isPrivate?: boolean;
}

/** The links in keys' values, later keys first, since those are the newer. */
export function rootsIn(rows: Iterable<[key: string, value: unknown]>): Edge[] {
  return [...rows]
    .reverse()
    .flatMap(([root, value]) =>
      Array.from(linksIn(value), ({ id, isPrivate }) => ({ id, isPrivate, root, path: "" })),
    );
}

/** What keeps objects alive: the links in State, durable and ephemeral. */
export async function stateRoots(state: StateReader): Promise<Edge[]> {
  return rootsIn([...(await state.range({ prefix: "live/" })), ...(await state.range({ prefix: "" }))]);
}

/** What an object points to, and for a record, its kind. Submodules' commits are not in the store. */
export function edgesOf(
  { type, body }: GitObject,
  { path, root }: Pick<Edge, "path" | "root">,
): { edges: Edge[]; kind?: string } {
  if (type === "tree") {
    const entries = decodeTree(body).filter(({ mode }) => mode !== Mode.gitlink);
    return {
      edges: entries.map(({ id, mode, name }) => ({
        id,
        type: typeOfMode(mode),
        path: joinPath(path, name),
        root,
      })),
    };
  }
  if (type === "commit") {
    const { tree, parents } = decodeCommit(body);
    const older = parents.map((id): Edge => ({ id, type: "commit", path: "", root }));
    return { edges: [{ id: tree, type: "tree", path: "", root }, ...older] };
  }
  if (type === "tag") return { edges: [{ id: decodeTag(body).object, path: "", root }] };
  const record = asRecord(body);
  return record ? { edges: rootsIn([[root, record]]), kind: record.kind } : { edges: [] };
}

export interface ReachOptions {
  /** Called for an object that is missing or damaged. Without it, the walk fails. */
  onTrouble?(edge: Edge, error: SkeinError): void;
  /** Leaves an edge unfollowed. */
  skips?(edge: Edge): boolean;
  /** Sees every edge of each object that is opened, and returns those to follow. */
  narrow?(from: ObjectId, edges: Edge[]): Promise<Edge[]>;
}

/** Finds everything that roots lead to, through commits, trees, tags and the links of any record. */
export class Reach {
  /** In the order found, each with the first way to it. */
  readonly found = new Map<ObjectId, Edge>();
  readonly #objects: ObjectReader;
  readonly #options: ReachOptions;
  /** Found as a file, and so not opened. A link to one may yet show it to be a record. */
  readonly #unopened = new Set<ObjectId>();
  readonly #troubled = new Set<ObjectId>();
  /** The last tree opened at each path. The next shares most entries with it, and those have been followed. */
  readonly #lastTrees = new Map<string, Uint8Array>();

  constructor(objects: ObjectReader, options: ReachOptions = {}) {
    this.#objects = objects;
    this.#options = options;
  }

  async add(roots: readonly Edge[]): Promise<this> {
    const waiting = roots.toReversed();
    for (let edge = waiting.pop(); edge; edge = waiting.pop()) {
      const { id, type } = edge;
      const isDone = this.found.has(id)
        ? type === "blob" || !this.#unopened.delete(id)
        : this.#troubled.has(id);
      if (isDone || this.#options.skips?.(edge)) continue;
      try {
        for (const next of (await this.#visit(edge)).reverse()) waiting.push(next);
      } catch (cause) {
        const error = cause instanceof FormatError ? damaged(`object ${id}`, cause) : cause;
        // Words may have been erased, and everyone knows the empty tree.
        if (isKind(error, "missing_object") && (edge.isPrivate || id === EMPTY_TREE_ID)) continue;
        if (!isKind(error, "missing_object", "damaged") || !this.#options.onTrouble) throw error;
        this.#troubled.add(id);
        this.#options.onTrouble(edge, error);
      }
    }
    return this;
  }

  async #visit(edge: Edge): Promise<Edge[]> {
    const { id } = edge;
    if (edge.type === "blob") {
      if (!(await this.#objects.has(id))) throw missingObject(id);
      this.#unopened.add(id);
      this.found.set(id, edge);
      return [];
    }
    const { type, size } = await this.#objects.header(id);
    if (edge.type && edge.type !== type)
      throw new FormatError(`it is a ${type}, and is named as a ${edge.type}`);
    const isLeaf = type === "blob" && size > MAX_RECORD_BYTES;
    const { edges, kind } = isLeaf
      ? { edges: [], kind: undefined }
      : this.#newEdgesOf(await this.#objects.read(id), edge);
    if (!this.found.has(id)) this.found.set(id, { ...edge, type, path: kind ?? edge.path });
    return this.#options.narrow?.(id, edges) ?? edges;
  }

  #newEdgesOf(object: GitObject, edge: Edge): ReturnType<typeof edgesOf> {
    if (object.type !== "tree" || this.#options.narrow) return edgesOf(object, edge);
    const last = this.#lastTrees.get(edge.path);
    const found = edgesOf(last ? { type: "tree", body: entriesNotIn(last, object.body) } : object, edge);
    this.#lastTrees.set(edge.path, object.body);
    return found;
  }
}
