import { FormatError } from "./format-error.ts";
import { compareNames, decodeName, encodeName } from "./name.ts";
import { ID_BYTES, isObjectId, type ObjectId, type ObjectType } from "./object.ts";

export const Mode = {
  file: 0o100644,
  executable: 0o100755,
  symlink: 0o120000,
  tree: 0o040000,
  gitlink: 0o160000,
} as const;
export type Mode = (typeof Mode)[keyof typeof Mode];

export interface TreeEntry {
  name: string;
  mode: Mode;
  id: ObjectId;
}

const SPACE = 0x20;
const DIGIT_ZERO = 0x30;
const HEX_DIGITS = Array.from("0123456789abcdef", (digit) => digit.charCodeAt(0));
const ROOM_FOR_ID = " ".repeat(ID_BYTES);

export function typeOfMode(mode: Mode): ObjectType {
  return mode === Mode.tree ? "tree" : mode === Mode.gitlink ? "commit" : "blob";
}

/** Git's five modes stand for any permission bits; old histories hold others, such as 100664. */
export function canonicalMode(mode: number): Mode | undefined {
  const kind = mode & 0o170000;
  if (kind === 0o100000) return mode & 0o100 ? Mode.executable : Mode.file;
  return kind === Mode.symlink || kind === Mode.tree || kind === Mode.gitlink ? kind : undefined;
}

/** A directory sorts as if its name ended in a slash. */
export function treeSortKey(name: string, mode: Mode): string {
  return mode === Mode.tree ? `${name}/` : name;
}

// Every snapshot rewrites the trees above its changes, so these two convert all of a tree's text in one call.

export function encodeTree(entries: readonly TreeEntry[]): Uint8Array {
  const names = new Set<string>();
  const rows = entries.map(({ name, mode, id }) => {
    if (name === "" || /[/\0]/.test(name)) throw new FormatError(`a tree cannot hold the name "${name}"`);
    if (names.has(name)) throw new FormatError(`a tree cannot hold "${name}" twice`);
    if (!isObjectId(id)) throw new FormatError(`a tree needs a full object id, not "${id}"`);
    names.add(name);
    return { key: treeSortKey(name, mode), text: `${mode.toString(8)} ${name}\0${ROOM_FOR_ID}`, id };
  });
  rows.sort((left, right) => compareNames(left.key, right.key));

  const body = encodeName(rows.map(({ text }) => text).join(""));
  let at = 0;
  for (const { id } of rows) {
    at = body.indexOf(0, at) + 1;
    for (let digit = 0; digit < 2 * ID_BYTES; digit += 2) {
      const high = id.charCodeAt(digit);
      const low = id.charCodeAt(digit + 1);
      body[at++] = (((high & 15) + (high >> 6) * 9) << 4) | ((low & 15) + (low >> 6) * 9);
    }
  }
  return body;
}

export function decodeTree(body: Uint8Array): TreeEntry[] {
  // Each name and each id in hex, ended by a NUL.
  const text = new Uint8Array(2 * body.length);
  const modes: Mode[] = [];
  let length = 0;
  for (let at = 0; at < body.length; ) {
    const space = body.indexOf(SPACE, at);
    const nul = space < 0 ? -1 : body.indexOf(0, space);
    const end = nul + 1 + ID_BYTES;
    if (nul <= space + 1 || end > body.length)
      throw new FormatError(`the tree entry at byte ${at} is malformed`);
    modes.push(decodeMode(body, at, space));
    for (at = space + 1; at <= nul; at++) text[length++] = body[at]!;
    for (; at < end; at++) {
      text[length++] = HEX_DIGITS[body[at]! >> 4]!;
      text[length++] = HEX_DIGITS[body[at]! & 15]!;
    }
    length++;
  }
  const fields = decodeName(text.subarray(0, length)).split("\0");
  return modes.map((mode, row) => ({ name: fields[2 * row]!, mode, id: fields[2 * row + 1]! }));
}

/** The entries of a tree that an earlier, well-formed one lacks, as a tree. From a malformed entry on, all stay. */
export function entriesNotIn(earlier: Uint8Array, body: Uint8Array): Uint8Array {
  const [words, oldWords] = [body, earlier].map((bytes) => new DataView(bytes.buffer, bytes.byteOffset));
  const left: number[] = [];
  let at = 0;
  for (let old = 0; at < body.length && old < earlier.length; ) {
    const size = entryEnd(body, at) - at;
    if (at + size > body.length) break;
    if (old + size <= earlier.length && areSame(words!, at, oldWords!, old, size)) {
      at += size;
      old += size;
      continue;
    }
    const order = compareEntryNames(body, at, earlier, old);
    if (order >= 0) old = entryEnd(earlier, old);
    if (order <= 0) for (const end = at + size; at < end; at++) left.push(body[at]!);
  }
  for (; at < body.length; at++) left.push(body[at]!);
  return new Uint8Array(left);
}

/** Four bytes at a time, from the end, where an entry's id is. */
function areSame(left: DataView, leftAt: number, right: DataView, rightAt: number, size: number): boolean {
  for (let at = size - 4; at > 0; at -= 4)
    if (left.getInt32(leftAt + at, true) !== right.getInt32(rightAt + at, true)) return false;
  return left.getInt32(leftAt, true) === right.getInt32(rightAt, true);
}

function entryEnd(body: Uint8Array, start: number): number {
  let at = start;
  while (body[at]) at++;
  return at + 1 + ID_BYTES;
}

/** Near enough to Git's order: a wrong answer only leaves a shared entry in. */
function compareEntryNames(left: Uint8Array, leftAt: number, right: Uint8Array, rightAt: number): number {
  let [one, other] = [left.indexOf(SPACE, leftAt), right.indexOf(SPACE, rightAt)];
  for (; left[one] && left[one] === right[other]; one++) other++;
  return (left[one] ?? 0) - (right[other] ?? 0);
}

export function decodeMode(body: Uint8Array, start: number, end: number): Mode {
  let bits = end - start > 7 ? Number.NaN : 0;
  for (let at = start; at < end; at++) {
    const digit = body[at]! - DIGIT_ZERO;
    bits = digit >= 0 && digit < 8 ? bits * 8 + digit : Number.NaN;
  }
  const mode = canonicalMode(bits);
  if (mode === undefined) throw new FormatError(`the tree entry at byte ${start} has an unknown mode`);
  return mode;
}
