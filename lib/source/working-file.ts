import { closeSync, constants, fstatSync, openSync, readlinkSync, type Stats } from "node:fs";
import type { ObjectId } from "../../objects-format/object.ts";
import { canonicalMode, Mode } from "../../objects-format/tree.ts";
import { isKind } from "../base/errors.ts";
import { lstatIfPresent, osPath, readAt, readChunks } from "../base/files.ts";
import { hashObject, type ObjectWriter, STREAMING_BYTES } from "../store/objects/object-store.ts";
import { hashStream } from "../store/objects/streams.ts";

/** What a path holds, as a tree would record it. */
export interface FileVersion {
  mode: Mode;
  id: ObjectId;
}

// The path may have become a link or a pipe since it was listed.
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
const ATTEMPTS_ON_A_CHANGING_FILE = 3;

/** Computes ids and stores nothing. */
export const HASH_ONLY: ObjectWriter = {
  add: async (type, body) => hashObject(type, body),
  addStream: hashStream,
};

export function sameVersion(left: FileVersion | undefined, right: FileVersion | undefined): boolean {
  return left?.id === right?.id && left?.mode === right?.mode;
}

export function isRegularFile(version: FileVersion | undefined): version is FileVersion {
  return version?.mode === Mode.file || version?.mode === Mode.executable;
}

/** Stores the file or link that `stat` describes. */
export async function storeFile(writer: ObjectWriter, path: string, stat: Stats): Promise<FileVersion> {
  if (stat.isSymbolicLink()) {
    return { mode: Mode.symlink, id: await writer.add("blob", readlinkSync(osPath(path), "buffer")) };
  }
  const fd = openSync(osPath(path), READ_FLAGS);
  try {
    return { mode: canonicalMode(stat.mode)!, id: await storeContent(writer, fd, stat.size) };
  } finally {
    closeSync(fd);
  }
}

/** Undefined if the path holds neither a file nor a link. */
export async function storeFileIfPresent(
  writer: ObjectWriter,
  path: string,
): Promise<FileVersion | undefined> {
  const stat = lstatIfPresent(path);
  return stat?.isFile() || stat?.isSymbolicLink() ? storeFile(writer, path, stat) : undefined;
}

/** Stores what an open regular file holds. */
export async function storeContent(
  writer: ObjectWriter,
  fd: number,
  expectedSize: number,
): Promise<ObjectId> {
  for (let attempt = 1, size = expectedSize; ; attempt++, size = fstatSync(fd).size) {
    try {
      if (size > STREAMING_BYTES)
        return await writer.addStream({ type: "blob", size }, readChunks(fd, 0, size));
      // One byte more than expected shows whether the file has grown since.
      const body = readAt(fd, 0, size + 1, size);
      if (body.length <= size || attempt === ATTEMPTS_ON_A_CHANGING_FILE)
        return await writer.add("blob", body);
    } catch (error) {
      if (!isKind(error, "stale") || attempt === ATTEMPTS_ON_A_CHANGING_FILE) throw error;
    }
  }
}
