import { closeSync, fchmodSync, fstatSync, fsyncSync, ftruncateSync, openSync } from "node:fs";
import { type GitObject, ID_BYTES, type ObjectId } from "../../../objects-format/object.ts";
import {
  decodePackHeader,
  encodeEntryHeader,
  encodePackHeader,
  PACK_HEADER_BYTES,
} from "../../../objects-format/pack.ts";
import { SkeinError } from "../../base/errors.ts";
import { readAt, removeIfPresent, writeAll } from "../../base/files.ts";
import { formatSize } from "../../base/units.ts";
import { headerOf, type LargeObject } from "../objects/object-source.ts";
import { type Chunks, type ObjectReader, STREAMING_BYTES } from "../objects/object-store.ts";
import { PackFile } from "../objects/pack-file.ts";
import { type FinishedPack, installPack } from "../objects/pack-writer.ts";
import { deflate, FAST_LEVEL } from "../objects/zlib.ts";
import type { LocalStore } from "../store.ts";
import { digestOfFile, type Inspect, type PackContents, requireWhole, scanPack } from "./scan-pack.ts";

export interface ReceiveOptions {
  /** Completes a thin pack with bases from the store. */
  fixThin?: boolean;
  /** Checks everything, and keeps nothing. */
  dryRun?: boolean;
  maxBytes?: number | undefined;
  inspect?: Inspect | undefined;
  /** Refuses the pack by throwing. `objects` reads the pack over the store, before anyone else can. */
  check?: ((objects: ObjectReader, contents: PackContents) => Promise<void>) | undefined;
}

/** Adds a pack to the store, whole or not at all. It waits in `tmp/` until every object has been checked. */
export function receivePack(
  store: LocalStore,
  chunks: Chunks,
  options: ReceiveOptions = {},
): Promise<FinishedPack> {
  return store.scratch.use(async (newPath) => {
    const path = newPath();
    const fd = openSync(path, "wx+");
    try {
      await spool(fd, chunks, options.maxBytes);
      let scan = await scanPack(path, options.inspect);
      if (scan.lacking.length > 0 && options.fixThin) {
        await appendBases(fd, store.objects, scan.lacking);
        scan = await scanPack(path, options.inspect);
      }
      const pack = { ...requireWhole(scan), path };
      if (options.check) await checkInQuarantine(path, scan.contents, store.objects, options.check);
      if (pack.entries.length === 0 || options.dryRun) return pack;
      fchmodSync(fd, 0o444);
      fsyncSync(fd);
      return { ...pack, path: `${installPack(pack, `${store.directory}/objects/pack/pack`)}.pack` };
    } finally {
      closeSync(fd);
      removeIfPresent(path);
    }
  });
}

async function spool(fd: number, chunks: Chunks, maxBytes = Number.POSITIVE_INFINITY): Promise<void> {
  let size = 0;
  for await (const chunk of chunks) {
    if (size + chunk.length > maxBytes)
      throw new SkeinError("limit", `the pack is over ${formatSize(maxBytes)}`);
    writeAll(fd, chunk, size);
    size += chunk.length;
  }
}

async function appendBases(fd: number, objects: ObjectReader, bases: readonly ObjectId[]): Promise<void> {
  let count = decodePackHeader(readAt(fd, 0, PACK_HEADER_BYTES));
  let end = fstatSync(fd).size - ID_BYTES;
  ftruncateSync(fd, end);
  for (const id of bases) {
    // One that the store lacks may still be made by another of the pack's deltas.
    if (!(await objects.has(id))) continue;
    const object = await objects.read(id);
    const entry = Buffer.concat([encodeEntryHeader(headerOf(object), end), deflate(object.body, FAST_LEVEL)]);
    writeAll(fd, entry, end);
    end += entry.length;
    count++;
  }
  writeAll(fd, encodePackHeader(count), 0);
  writeAll(fd, digestOfFile(fd, end), end);
}

async function checkInQuarantine(
  path: string,
  contents: PackContents,
  below: ObjectReader,
  check: NonNullable<ReceiveOptions["check"]>,
): Promise<void> {
  const file = new PackFile(path, (id) => contents.get(id)?.offset);
  const open = (id: ObjectId, most: number): GitObject | LargeObject =>
    file.sourceAt(contents.get(id)!.offset).open(most);
  const objects: ObjectReader = {
    has: async (id) => contents.has(id) || below.has(id),
    header: async (id) => (contents.has(id) ? headerOf(open(id, 0)) : below.header(id)),
    read: async (id) =>
      contents.has(id) ? (open(id, Number.POSITIVE_INFINITY) as GitObject) : below.read(id),
    async *stream(id) {
      const object = contents.has(id) ? open(id, STREAMING_BYTES) : undefined;
      yield* !object ? below.stream(id) : "body" in object ? [object.body] : object.chunks();
    },
  };
  try {
    await check(objects, contents);
  } finally {
    file.close();
  }
}
