// Turns a pack of one hash into a pack of the other. Only the ids inside objects change, so doing it again in the
// other direction gives back the same bytes: signatures, merge tags and old mistakes included.
import { createHash } from "node:crypto";
import { applyDelta } from "../../../objects-format/delta.ts";
import { FormatError } from "../../../objects-format/format-error.ts";
import type { ObjectType } from "../../../objects-format/object.ts";
import { asBuffer } from "../../base/bytes.ts";
import { SkeinError } from "../../base/errors.ts";
import { readChunks } from "../../base/files.ts";
import { STREAMING_BYTES } from "../../store/objects/object-store.ts";
import { deflate, inflate, STORED_LEVEL, TIGHT_LEVEL } from "../../store/objects/zlib.ts";
import { type GitHash, ID_DIGITS } from "../repository.ts";
import { BufferPool, type SourcePack } from "./source-pack.ts";
import type { TargetPack } from "./target-pack.ts";
import { type RewrittenTree, TreeRewriter } from "./tree-rewriter.ts";

/** Each holds its bases in memory while it waits for another. */
const MOST_OPEN_FAMILIES = 32;
const DEEPEST_TREE = 512;
/** A shorter delta is mostly ids, and compressing it costs more than it saves. */
const LEAST_COMPRESSED_DELTA = 1024;

const OBJECTS_A_REPORT = 4096;

/** Told now and then how many objects are done. */
export type Progress = (done: number, total: number) => void;

export interface Translating {
  from: GitHash;
  to: GitHash;
  /** Absent, only the ids are worked out. */
  target?: TargetPack | undefined;
  /** The new id of an object that is not in the pack. */
  outside(id: string): string;
  progress?: Progress | undefined;
}

/** Returns the new id of each row. */
export async function translatePack(source: SourcePack, options: Translating): Promise<string[]> {
  const translation = new Translation(source, options);
  await translation.copyBlobs();
  translation.rewriteTrees();
  translation.rewriteCommitsAndTags();
  return translation.ids;
}

class Translation {
  readonly ids: string[];
  readonly #source: SourcePack;
  readonly #options: Translating;
  readonly #trees: TreeRewriter;
  readonly #started = new Set<number>();
  #openFamilies = 0;
  #depth = 0;
  #done = 0;

  constructor(source: SourcePack, options: Translating) {
    this.ids = new Array(source.ids.length);
    this.#source = source;
    this.#options = options;
    this.#trees = new TreeRewriter(options.from, options.to, (id, type) => this.#idOf(id, type));
  }

  /** A blob is the same under both hashes, so its compressed bytes are copied, and unpacked only to be hashed. */
  async copyBlobs(): Promise<void> {
    const { file, offsets } = this.#source;
    const { to, target } = this.#options;
    const pool = new BufferPool();
    const visit = (row: number, base?: { body: Uint8Array; offset: number }): NonNullable<typeof base> => {
      const { dataAt, size } = file.entryAt(offsets[row]!);
      const data = file.peek(dataAt, offsets[row + 1]! - dataAt);
      const { bytes } = inflate(data, size);
      const body = base ? applyDelta(base.body, bytes, pool) : bytes;
      const id = this.#identify(row, body);
      const header = base
        ? ({ type: "delta", size, base: base.offset } as const)
        : ({ type: "blob", size } as const);
      return { body, offset: target?.add(id, header, [data]) ?? 0 };
    };
    for (const root of this.#source.familiesOf("blob")) {
      const { dataAt, size } = file.entryAt(offsets[root]!);
      if (size <= STREAMING_BYTES || this.#source.hasDeltas(root)) {
        this.#source.walk(root, visit, ({ body }) => pool.release(body));
        continue;
      }
      const blob = file.sourceAt(offsets[root]!).open(STREAMING_BYTES);
      const hash = createHash(to).update(`blob ${size}\0`);
      for await (const chunk of "body" in blob ? [blob.body] : blob.chunks()) hash.update(chunk);
      this.ids[root] = hash.digest("hex");
      target?.add(this.ids[root], { type: "blob", size }, readChunks(file.fd, dataAt, offsets[root + 1]));
    }
  }

  rewriteTrees(): void {
    for (const root of this.#source.familiesOf("tree"))
      if (!this.#started.has(root)) this.#rewriteFamily(root);
  }

  /** Git packs children before their parents, so from the end most parents are done already. */
  rewriteCommitsAndTags(): void {
    const { ids, types, rows, file, offsets } = this.#source;
    const id = `[0-9a-f]{${ID_DIGITS[this.#options.from]}}`;
    const anyId = new RegExp(id, "g");
    const links = {
      commit: new RegExp(`^tree ${id}\n(?:parent ${id}\n)*(?!parent )`),
      tag: new RegExp(`^object ${id}\ntype (blob|tree|commit|tag)\ntag `),
    };
    const waiting = Array.from(ids.keys()).filter((row) => !this.ids[row]);
    for (let row = waiting.pop(); row !== undefined; row = waiting.pop()) {
      if (this.ids[row]) continue;
      const type = types[row] as keyof typeof links;
      const text = asBuffer(file.objectAt(offsets[row]!).body).toString("latin1");
      const [head, tagged] = links[type].exec(text) ?? [];
      if (!head) throw unconvertible(type, ids[row]!, "it does not begin with well-formed ids");
      const typeAt = (at: number): ObjectType =>
        (tagged as ObjectType) ?? (at === "tree ".length ? "tree" : "commit");
      const undone = head
        .match(anyId)!
        .flatMap((each) => rows.get(each) ?? [])
        .filter((each) => !this.ids[each]);
      if (undone.length > 0) {
        waiting.push(row, ...undone);
        continue;
      }
      const newHead = head.replace(anyId, (each, at) => this.#idOf(each, typeAt(at)));
      const body = Buffer.from(newHead + text.slice(head.length), "latin1");
      const newId = this.#identify(row, body);
      this.#options.target?.add(newId, { type, size: body.length }, [deflate(body, TIGHT_LEVEL)]);
    }
  }

  #rewriteFamily(root: number): void {
    const { file, offsets } = this.#source;
    const visit = (row: number, base?: { tree: RewrittenTree; offset: number }): NonNullable<typeof base> => {
      const tree = this.#rewriteTree(row, file.dataOf(file.entryAt(offsets[row]!)).bytes, base?.tree);
      const data = tree.delta ?? tree.target;
      const size = data.length;
      const header = base
        ? ({ type: "delta", size, base: base.offset } as const)
        : ({ type: "tree", size } as const);
      // The level tells gc that Git has searched for a delta already.
      const level = base && size < LEAST_COMPRESSED_DELTA ? STORED_LEVEL : TIGHT_LEVEL;
      return { tree, offset: this.#options.target?.add(this.ids[row]!, header, [deflate(data, level)]) ?? 0 };
    };
    this.#started.add(root);
    this.#openFamilies++;
    this.#source.walk(root, visit, ({ tree }) => this.#trees.release(tree));
    this.#openFamilies--;
  }

  #rewriteTree(row: number, data: Buffer, base?: RewrittenTree): RewrittenTree {
    if (++this.#depth > DEEPEST_TREE + MOST_OPEN_FAMILIES)
      throw new SkeinError("limit", `the history nests directories more than ${DEEPEST_TREE} deep`);
    try {
      const tree = this.#trees.rewrite(data, base);
      this.#identify(row, tree.target);
      return tree;
    } catch (error) {
      throw error instanceof FormatError
        ? unconvertible("tree", this.#source.ids[row]!, error.message)
        : error;
    } finally {
      this.#depth--;
    }
  }

  #idOf(id: string, type: ObjectType): string {
    const { rows, types, roots, file, offsets } = this.#source;
    const row = rows.get(id);
    if (row === undefined) return this.#options.outside(id);
    if (types[row] !== type) throw unconvertible(types[row]!, id, `it is named as a ${type}`);
    if (this.ids[row]) return this.ids[row];
    // A subtree that is needed before its turn. Where its family is waiting for this very tree, it is done alone.
    if (!this.#started.has(roots[row]!) && this.#openFamilies < MOST_OPEN_FAMILIES)
      this.#rewriteFamily(roots[row]!);
    else this.#trees.release(this.#rewriteTree(row, asBuffer(file.objectAt(offsets[row]!).body)));
    return this.ids[row]!;
  }

  #identify(row: number, body: Uint8Array): string {
    if (this.ids[row]) return this.ids[row];
    if (++this.#done % OBJECTS_A_REPORT === 0) this.#options.progress?.(this.#done, this.ids.length);
    const header = `${this.#source.types[row]} ${body.length}\0`;
    this.ids[row] = createHash(this.#options.to).update(header, "latin1").update(body).digest("hex");
    return this.ids[row];
  }
}

function unconvertible(type: ObjectType, id: string, why: string): SkeinError {
  return new SkeinError("bad_input", `the ${type} ${id} cannot be converted: ${why}`);
}
