import { closeSync, fsyncSync, openSync } from "node:fs";
import { createDeflate } from "node:zlib";
import type { GitObject, ObjectHeader, ObjectId, ObjectType } from "../../../objects-format/object.ts";
import { type EntryHeader, encodeEntryHeader, encodePackHeader } from "../../../objects-format/pack.ts";
import type { PackIndexEntry } from "../../../objects-format/pack-index.ts";
import { CHUNK_BYTES, removeIfPresent, writeAll } from "../../base/files.ts";
import { nameOf } from "../../base/paths.ts";
import { headerOf } from "../objects/object-source.ts";
import { type ObjectReader, STREAMING_BYTES } from "../objects/object-store.ts";
import type { FinishedPack } from "../objects/pack-writer.ts";
import { through } from "../objects/streams.ts";
import { deflate, FAST_LEVEL, TIGHT_LEVEL } from "../objects/zlib.ts";
import { DeflateQueue } from "./deflate-queue.ts";
import { DeltaChains } from "./delta-chains.ts";
import { DeltaWindow, type Written } from "./delta-window.ts";
import { PackOutput } from "./pack-output.ts";
import type { StoredEntries, StoredEntry } from "./stored-entries.ts";

export const DEFAULT_WINDOW = 10;
export const DEFAULT_DEPTH = 50;

/** Nearly as small as `TIGHT_LEVEL`, but it tells gc that nobody has searched for a delta. */
const FAIR_LEVEL = 5;
/** A snapshot tries to compress anything this large, so what has not shrunk never will. */
const LEAST_TRIED_BYTES = 64 * 1024;

/** The type and path only bring like objects together. */
export interface PackItem {
  id: ObjectId;
  type?: ObjectType | undefined;
  path: string;
  /** Makes the pack thin: an object that is not in it but that its reader has, to try as a base. */
  base?: ObjectId | undefined;
  /** Not worth a search for a delta: copied as it is stored, unless that was compressed in haste. */
  isAlone?: boolean;
}

export interface PackPlan {
  objects: ObjectReader;
  /** Each id once, newest first: earlier objects are stored whole, and later ones as deltas from them. */
  items: readonly PackItem[];
  /** Entries to copy rather than compute. */
  stored?: StoredEntries | undefined;
  window?: number;
  depth?: number;
  /** Names a delta's base by id rather than by offset. */
  refDeltas?: boolean;
}

/** Gives `write` a pack in pieces. Memory is bounded by the delta window and the number of objects. */
export async function buildPack(
  plan: PackPlan,
  write: (bytes: Uint8Array) => void,
): Promise<Omit<FinishedPack, "path">> {
  const builder = new PackBuilder(plan, write);
  const isCopied = ({ isAlone, base }: PackItem): boolean => Boolean(plan.stored && isAlone && !base);
  const searched = plan.items.filter((item) => !isCopied(item));
  const chains = new DeltaChains(searched, plan.stored);
  for (const item of chains.basesFirst(inPackOrder(searched)))
    await builder.add(item, chains.heightOf(item.id));
  if (plan.stored) await builder.addAlone(plan.stored.inStoredOrder(plan.items.filter(isCopied)));
  return builder.finish();
}

export async function buildPackFile(plan: PackPlan, path: string): Promise<FinishedPack> {
  const fd = openSync(path, "wx", 0o444);
  try {
    const built = await buildPack(plan, (bytes) => writeAll(fd, bytes));
    fsyncSync(fd);
    return { ...built, path };
  } catch (error) {
    removeIfPresent(path);
    throw error;
  } finally {
    closeSync(fd);
  }
}

/** By type, then file name read backwards, so that one kind of file stands together, then path. */
function inPackOrder(items: readonly PackItem[]): PackItem[] {
  const keys = new Map<string, string>();
  const keyed = items.map((item) => {
    if (!keys.has(item.path))
      keys.set(item.path, `${[...nameOf(item.path)].reverse().join("")}\0${item.path}`);
    return { item, type: item.type ?? "", key: keys.get(item.path)! };
  });
  const compare = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0);
  return keyed
    .sort((left, right) => compare(left.type, right.type) || compare(left.key, right.key))
    .map(({ item }) => item);
}

function isWorthCompressing({ header, effort, compressedSize }: StoredEntry): boolean {
  const hasResisted = header.size >= LEAST_TRIED_BYTES && compressedSize > 0.9 * header.size;
  return effort === "least" && !hasResisted && header.size <= STREAMING_BYTES;
}

class PackBuilder {
  readonly #plan: PackPlan;
  readonly #output: PackOutput;
  readonly #window: DeltaWindow;
  readonly #maxDepth: number;
  readonly #written = new Map<ObjectId, Written & PackIndexEntry>();
  readonly #outside = new Set<ObjectId>();
  /** A path with a version that was not copied, and so may be a new base for those stored whole. */
  #changedPath: string | undefined;

  constructor(plan: PackPlan, write: (bytes: Uint8Array) => void) {
    this.#plan = plan;
    this.#output = new PackOutput(write);
    this.#maxDepth = plan.depth ?? DEFAULT_DEPTH;
    this.#window = new DeltaWindow(plan.objects, plan.window ?? DEFAULT_WINDOW, this.#maxDepth);
    this.#output.append(encodePackHeader(plan.items.length));
    this.#output.endEntry();
  }

  async add({ id, path, base: outside }: PackItem, height: number): Promise<void> {
    const { objects } = this.#plan;
    const stored = this.#plan.stored?.get(id);
    if (outside && !this.#outside.has(outside) && (await objects.header(outside)).size <= STREAMING_BYTES) {
      this.#outside.add(outside);
      this.#window.add({ id: outside, offset: 0, depth: 0 }, undefined);
      this.#changedPath = path;
    }
    const isTight = stored?.effort === "tight";
    if (stored) {
      const { header, pack } = stored;
      if (header.type !== "delta" && header.size > STREAMING_BYTES) return void this.#copy(id, stored);
      const isBest =
        header.type === "delta" ||
        (isTight && this.#window.follows(pack, path === this.#changedPath ? undefined : 1));
      const copy = isBest && this.#copy(id, stored);
      if (copy) return this.#window.add(copy, pack);
    }
    if (!isTight || stored.base !== undefined) this.#changedPath = path;
    const header = await objects.header(id);
    if (header.size > STREAMING_BYTES) return this.#stream(id, header);
    const object = await objects.read(id);
    this.#window.add(
      await this.#compute(id, object, height, isTight),
      isTight ? stored.pack : undefined,
      object,
    );
  }

  async addAlone(items: Iterable<[PackItem, StoredEntry | undefined]>): Promise<void> {
    const { objects } = this.#plan;
    const queue = new DeflateQueue(FAIR_LEVEL);
    for (const [{ id }, stored] of items) {
      const isDelta = stored?.header.type === "delta";
      if (isDelta && !queue.isEmpty) await queue.drain();
      if (stored && (isDelta || !isWorthCompressing(stored)) && this.#copy(id, stored)) continue;
      const header = await objects.header(id);
      if (header.size > STREAMING_BYTES) await this.#stream(id, header);
      else await queue.add((await objects.read(id)).body, (pieces) => this.#entry(id, header, pieces));
    }
    await queue.drain();
  }

  finish(): Omit<FinishedPack, "path"> {
    return { entries: [...this.#written.values()], checksum: this.#output.finish() };
  }

  /** Undefined for a delta whose base is not in this pack, or is too deep in it. */
  #copy(id: ObjectId, { header, base: baseId, data }: StoredEntry): Written | undefined {
    if (header.type !== "delta") return this.#entry(id, header, data());
    const base = baseId === undefined ? undefined : this.#written.get(baseId);
    return base && base.depth < this.#maxDepth ? this.#delta(id, base, header.size, data()) : undefined;
  }

  async #compute(id: ObjectId, object: GitObject, height: number, isTight: boolean): Promise<Written> {
    const best = await this.#window.bestDelta(object, height);
    if (best) return this.#delta(id, best.base, best.delta.length, [deflate(best.delta, TIGHT_LEVEL)]);
    const stored = isTight ? this.#plan.stored?.get(id) : undefined;
    const isWhole = stored && stored.header.type !== "delta";
    return this.#entry(id, headerOf(object), isWhole ? stored.data() : [deflate(object.body, TIGHT_LEVEL)]);
  }

  #delta(id: ObjectId, base: Written, size: number, data: Iterable<Uint8Array>): Written {
    const isById = this.#plan.refDeltas || this.#outside.has(base.id);
    const header = { type: "delta", size, base: isById ? base.id : base.offset } as const;
    return this.#entry(id, header, data, base.depth + 1);
  }

  #entry(id: ObjectId, header: EntryHeader, data: Iterable<Uint8Array>, depth = 0): Written {
    const offset = this.#begin(header);
    for (const chunk of data) this.#output.append(chunk);
    return this.#end(id, offset, depth);
  }

  async #stream(id: ObjectId, header: ObjectHeader): Promise<void> {
    const offset = this.#begin(header);
    const deflater = createDeflate({ level: FAST_LEVEL, chunkSize: CHUNK_BYTES });
    for await (const chunk of through(this.#plan.objects.stream(id), deflater)) this.#output.append(chunk);
    this.#end(id, offset, 0);
  }

  #begin(header: EntryHeader): number {
    const offset = this.#output.size;
    this.#output.append(encodeEntryHeader(header, offset));
    return offset;
  }

  #end(id: ObjectId, offset: number, depth: number): Written {
    const written = { id, offset, depth, crc32: this.#output.endEntry() };
    this.#written.set(id, written);
    return written;
  }
}
