import { type BundleHeader, decodeBundleHeader } from "../../objects-format/bundle.ts";
import { FormatError } from "../../objects-format/format-error.ts";
import type { ObjectId, ObjectType } from "../../objects-format/object.ts";
import { Mode, typeOfMode } from "../../objects-format/tree.ts";
import { SkeinError } from "../base/errors.ts";
import { listSome, plural } from "../base/text.ts";
import { formatSize } from "../base/units.ts";
import { shortId } from "../source/revisions.ts";
import { readTree } from "../source/trees.ts";
import type { Chunks, ObjectReader } from "../store/objects/object-store.ts";
import { checkLinks, requireWellFormed } from "../store/packing/check-objects.ts";
import { receivePack } from "../store/packing/receive-pack.ts";
import type { PackContents } from "../store/packing/scan-pack.ts";
import type { LocalStore } from "../store/store.ts";
import { type Manifest, readManifest } from "./manifest.ts";

/** A bundle whose every byte and link has been checked. */
export interface CheckedBundle extends BundleHeader {
  manifest: (Manifest & { id: ObjectId }) | undefined;
  objects: number;
  bytes: number;
}

export interface ReadOptions<Result> {
  maxBytes: number;
  /** Checks everything, and keeps nothing. */
  dryRun: boolean;
  /** Refuses the bundle by throwing. `objects` reads it over the store, before anyone else can. */
  judge(bundle: CheckedBundle, objects: ObjectReader): Promise<Result>;
}

/** Adds a bundle's objects to the store, all of them or none. It changes no ref. */
export async function readBundle<Result>(
  store: LocalStore,
  chunks: Chunks,
  { maxBytes, dryRun, judge }: ReadOptions<Result>,
): Promise<Result> {
  let bytes = 0;
  const source = (async function* (): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw tooLarge(maxBytes);
      yield chunk;
    }
  })();
  try {
    const { header, rest } = await readHeader(source);
    await requirePrerequisites(store.objects, header);
    let result: Result | undefined;
    await receivePack(store, prepend(rest, source), {
      fixThin: true,
      dryRun,
      inspect: requireWellFormed,
      async check(objects, contents) {
        await requireAll(objects, header.refs);
        const isThin = header.prerequisites.length > 0;
        const stored = isThin ? await typesInBases(contents, store.objects) : undefined;
        const roots = header.refs.map(({ id }) => id);
        const manifest = await readManifest(objects, header);
        if (manifest) roots.push(manifest.id);
        const reached = await checkLinks(objects, contents, { roots, stored, missing: incomplete });
        for (const entry of contents.values()) {
          if (!reached.has(entry) && !(await store.objects.has(entry.id)))
            throw new FormatError(`it holds ${entry.id}, which none of its refs leads to`);
        }
        result = await judge({ ...header, manifest, objects: contents.size, bytes }, objects);
      },
    });
    return result!;
  } catch (cause) {
    if (!(cause instanceof FormatError)) throw cause;
    throw new SkeinError("damaged", `the bundle is damaged: ${cause.message}`, {
      hint: "nothing was imported; copy the file again, or ask for a new one",
      cause,
    });
  } finally {
    await source.return(undefined);
  }
}

export function tooLarge(maxBytes: number): SkeinError {
  return new SkeinError("limit", `the bundle is over ${formatSize(maxBytes)}`, {
    hint: "--max-size or the setting sync.maxSize raises the limit",
  });
}

async function readHeader(
  source: AsyncIterator<Uint8Array>,
): Promise<{ header: BundleHeader; rest: Buffer }> {
  const chunks: Uint8Array[] = [];
  for (let size = 0, tried = 0; ; ) {
    const { done, value } = await source.next();
    if (!done) size += chunks[chunks.push(value) - 1]!.length;
    // Only when the bytes have doubled, so that a slow pipe does not make this quadratic.
    if (!done && size < 2 * tried) continue;
    tried = size;
    const start = Buffer.concat(chunks);
    const header = decodeOrRefuse(start);
    if (header?.refs.length === 0) throw new FormatError("it names no ref");
    if (header) return { header, rest: start.subarray(header.length) };
    if (done) throw new FormatError(size === 0 ? "it is empty" : "it is cut short in its header");
  }
}

function decodeOrRefuse(start: Uint8Array): ReturnType<typeof decodeBundleHeader> {
  try {
    return decodeBundleHeader(start);
  } catch (cause) {
    if (!(cause instanceof FormatError)) throw cause;
    throw new SkeinError("bad_input", `the file is not a bundle that Skein reads: ${cause.message}`, {
      hint: "`skein sync bundle` makes one, and so does `git bundle create` in a SHA-256 repository",
    });
  }
}

async function* prepend(first: Uint8Array, rest: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield first;
  yield* rest;
}

async function requirePrerequisites(objects: ObjectReader, { prerequisites }: BundleHeader): Promise<void> {
  const missing: ObjectId[] = [];
  for (const id of new Set(prerequisites)) if (!(await objects.has(id))) missing.push(id);
  if (missing.length === 0) return;
  throw new SkeinError(
    "missing_object",
    `the bundle builds on ${plural(missing.length, "revision")} that the store lacks: ${listSome(missing.map(shortId), 20)}`,
    {
      hint: "import the earlier bundle first, or send back what `skein sync request` writes",
      details: { missing },
    },
  );
}

/**
 * A changed tree names mostly what its old version does, which completed the thin pack. Reading the types from
 * there saves opening each unchanged file.
 */
async function typesInBases(contents: PackContents, below: ObjectReader): Promise<Map<ObjectId, ObjectType>> {
  const types = new Map<ObjectId, ObjectType>();
  for (const { id, type } of contents.values()) {
    if (type !== "tree" || !(await below.has(id))) continue;
    for (const { id: child, mode } of await readTree(below, id))
      if (mode !== Mode.gitlink) types.set(child, typeOfMode(mode));
  }
  return types;
}

async function requireAll(objects: ObjectReader, named: readonly { id: ObjectId }[]): Promise<void> {
  for (const { id } of named) if (!(await objects.has(id))) throw incomplete(id);
}

function incomplete(id: ObjectId): SkeinError {
  return new SkeinError("bad_input", `the bundle is incomplete: neither it nor the store has ${id}`, {
    hint: "nothing was imported; ask for a new bundle",
    details: { missing: [id] },
  });
}
