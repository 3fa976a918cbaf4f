// Objects travel between a hub and its clients as one gzip stream of Git's loose form: `TYPE SIZE\0BODY`.

import {
  decodeObjectHeader,
  encodeObjectHeader,
  type GitObject,
  MAX_HEADER_BYTES,
  type ObjectHeader,
  type ObjectId,
} from "../../../objects-format/object.ts";
import { MAX_RECORD_BYTES } from "../../../objects-format/record.ts";
import { SkeinError } from "../../base/errors.ts";
import { formatSize } from "../../base/units.ts";
import { headerOf } from "../../store/objects/object-source.ts";
import { type Chunks, type ObjectReader, STREAMING_BYTES } from "../../store/objects/object-store.ts";
import { through } from "../../store/objects/streams.ts";
import { FAST_LEVEL } from "../../store/objects/zlib.ts";

const BATCH_BYTES = 256 * 1024;

/** A large blob's chunks must be read to their end before the next object is asked for. */
export type Arrival = GitObject | (ObjectHeader & { chunks: AsyncIterable<Uint8Array> });

/** An object is given whole, in chunks, or by its id in a store. */
export type Departure = Arrival | { objects: ObjectReader; id: ObjectId };

export function encodeObjects(
  departures: Iterable<Departure> | AsyncIterable<Departure>,
  level = FAST_LEVEL,
): AsyncIterable<Uint8Array> {
  // Each write to zlib is a trip to the thread pool, so small objects go together.
  async function* batches(): AsyncGenerator<Uint8Array> {
    let parts: Uint8Array[] = [];
    let size = 0;
    for await (const each of departures) {
      parts.push(
        encodeObjectHeader(
          "id" in each ? await each.objects.header(each.id) : "body" in each ? headerOf(each) : each,
        ),
      );
      size += MAX_HEADER_BYTES;
      for await (const chunk of "id" in each
        ? each.objects.stream(each.id)
        : "body" in each
          ? [each.body]
          : each.chunks) {
        parts.push(chunk);
        size += chunk.length;
        if (size < BATCH_BYTES) continue;
        yield Buffer.concat(parts);
        [parts, size] = [[], 0];
      }
    }
    yield Buffer.concat(parts);
  }
  return through(
    batches(),
    process.getBuiltinModule("node:zlib").createGzip({ level, chunkSize: BATCH_BYTES }),
  );
}

export async function* decodeObjects(compressed: Chunks, mostBytes: number): AsyncGenerator<Arrival> {
  const source = through(
    compressed,
    process.getBuiltinModule("node:zlib").createGunzip({ chunkSize: BATCH_BYTES }),
  );
  const iterator = source[Symbol.asyncIterator]();
  let held: Uint8Array = new Uint8Array();
  async function readMore(): Promise<boolean> {
    const { value, done } = await iterator.next().catch((cause) => Promise.reject(asBadStream(cause)));
    if (!done) held = held.length > 0 ? Buffer.concat([held, value]) : value;
    return !done;
  }
  async function* take(size: number): AsyncGenerator<Uint8Array> {
    for (let left = size; left > 0; ) {
      if (held.length === 0 && !(await readMore()))
        throw new SkeinError("bad_input", "the objects end early");
      const chunk = held.subarray(0, left);
      held = held.subarray(chunk.length);
      left -= chunk.length;
      yield chunk;
    }
  }

  try {
    for (let total = 0; ; ) {
      while (held.length < MAX_HEADER_BYTES && (await readMore()));
      if (held.length === 0) return;
      const { type, size, length } = decodeObjectHeader(held);
      held = held.subarray(length);
      total += length + size;
      if (total > mostBytes) throw new SkeinError("limit", `the objects are over ${formatSize(mostBytes)}`);
      if (type !== "blob" && size > MAX_RECORD_BYTES)
        throw new SkeinError("limit", `a ${type} is over ${formatSize(MAX_RECORD_BYTES)}`);
      if (type === "blob" && size > STREAMING_BYTES) {
        yield { type, size, chunks: take(size) };
        continue;
      }
      const chunks: Uint8Array[] = [];
      for await (const chunk of take(size)) chunks.push(chunk);
      yield { type, body: Buffer.concat(chunks) };
    }
  } finally {
    await iterator.return?.();
  }
}

function asBadStream(cause: Error & { code?: string }): Error {
  if (!cause.code?.startsWith("Z_")) return cause;
  return new SkeinError("bad_input", `the objects are not a whole gzip stream: ${cause.message}`, { cause });
}
