// One blob to or from a hub, without a place in this machine's store.
import type { ObjectId } from "../../../objects-format/object.ts";
import { damaged } from "../../base/errors.ts";
import type { Chunks } from "../../store/objects/object-store.ts";
import { StreamHasher } from "../../store/objects/streams.ts";
import { pathOf } from "./address.ts";
import { bodyOf, post, readAnswer } from "./http.ts";
import { decodeObjects, encodeObjects } from "./object-stream.ts";
import type { RepositoryLine } from "./transfer.ts";

/** More than any object's header. */
const HEADER_BYTES = 64;

/** For content that is compressed already. */
export async function writeBlobAtHub(line: RepositoryLine, size: number, chunks: Chunks): Promise<ObjectId> {
  const header = { type: "blob", size } as const;
  const hasher = new StreamHasher(header);
  const body = encodeObjects([{ ...header, chunks: hasher.watch(chunks) }], 0);
  await readAnswer(line, await post(line, pathOf("objects write", line.repository), body));
  return hasher.id();
}

/** Fails at its end unless the bytes were that object's. */
export async function* readObjectAtHub(
  line: RepositoryLine,
  id: ObjectId,
  most: number,
): AsyncGenerator<Uint8Array> {
  const response = await post(line, pathOf("objects read", line.repository), JSON.stringify({ ids: [id] }));
  for await (const object of decodeObjects(bodyOf(line, response), most + HEADER_BYTES)) {
    const hasher = new StreamHasher(
      "body" in object ? { type: object.type, size: object.body.length } : object,
    );
    yield* hasher.watch("body" in object ? [object.body] : object.chunks);
    if (hasher.id() === id) return;
    break;
  }
  throw damaged(`object ${id}`, new Error("the hub sent something else"));
}
