import { mkdirSync, writeFileSync } from "node:fs";
import { decodeValue, encodeValue } from "../../../../objects-format/cbor.ts";
import { compareNames } from "../../../../objects-format/name.ts";
import { replaceFile } from "../../../base/durable.ts";
import { listIfPresent, readIfPresent, removeIfPresent } from "../../../base/files.ts";
import type { Bounds } from "../backend.ts";
import { checksumOf, hasChecksum } from "./checksums.ts";
import { type PageAddress, packPage, type StoredPage, unpackPage, type Value } from "./page.ts";

const MOST_KEYS_IN_A_PAGE = 48;
// A larger value gets a file of its own, so that changing its neighbours does not copy it.
const MOST_BYTES_IN_A_VALUE = 8 * 1024;
const ROOT = "root";

interface StoredRoot<Mark> {
  top: StoredPage;
  nextPage: number;
  /** Pages that the last save replaced. Listed, so that a kill before their removal leaks nothing. */
  replaced: number[];
  mark?: Mark;
}

type Page = { keys: string[]; values: Value[] } | { keys: string[]; children: Child[] };

/** Without an address, the page has changes to save. */
interface Child {
  address?: PageAddress;
  page?: Page;
}

/** A file of the table is missing or fails its checksum: it was replaced meanwhile, or is damaged. */
export class UnreadableTable extends Error {
  readonly directory: string;

  constructor(directory: string, file: string | number) {
    super(`${directory}/${file} is missing or fails its checksum`);
    this.directory = directory;
  }
}

/**
 * Ordered keys in a directory: a copy-on-write B-tree with one file a page. Changes stay in memory until
 * `save`, which publishes them all by one rename, so readers need no lock. Nothing is synced.
 */
export class Table<Mark> {
  /** The owner's note of how current the table is, saved with it. */
  mark: Mark | undefined;
  readonly #directory: string;
  readonly #stored: StoredRoot<Mark> | undefined;
  readonly #replaced: number[] = [];
  #top: Page;
  #nextPage: number;

  /** Without `root`, an empty table that will replace whatever the directory holds. */
  constructor(directory: string, root?: Buffer) {
    if (root && (root.length <= 4 || !hasChecksum(root.subarray(4), root.readUInt32BE(0)))) {
      throw new UnreadableTable(directory, ROOT);
    }
    this.#directory = directory;
    this.#stored = root && decodeValue<StoredRoot<Mark>>(root.subarray(4));
    this.#top = this.#stored ? fromStored(this.#stored.top) : { keys: [], values: [] };
    this.#nextPage = this.#stored?.nextPage ?? 0;
    this.mark = this.#stored?.mark;
  }

  static readRoot(directory: string): Buffer | undefined {
    return readIfPresent(`${directory}/${ROOT}`);
  }

  /** The root goes first, so that readers never see part of a table. Call under the writers' lock. */
  static erase(directory: string): void {
    for (const file of [ROOT, ...listIfPresent(directory)]) removeIfPresent(`${directory}/${file}`);
  }

  get(key: string): Uint8Array | undefined {
    let page = this.#top;
    while ("children" in page) page = this.#load(page.children[childIndex(page, key)]!);
    const at = lowerBound(page.keys, key);
    return page.keys[at] === key ? this.#bytesOf(page.values[at]!) : undefined;
  }

  range(bounds: Bounds): [string, Uint8Array][] {
    const rows: [string, Uint8Array][] = [];
    this.#collect(this.#top, bounds, rows);
    return rows;
  }

  /** Null deletes the key. */
  set(key: string, value: Uint8Array | null): void {
    if (value === null && this.get(key) === undefined) return;
    const sibling = this.#setIn(this.#top, key, value);
    if (sibling)
      this.#top = { keys: ["", sibling.keys[0]!], children: [{ page: this.#top }, { page: sibling }] };
    while ("children" in this.#top && this.#top.children.length === 1)
      this.#top = this.#edit(this.#top.children[0]!);
  }

  /** Call once, under the writers' lock. */
  save(): void {
    if (!this.#stored) {
      mkdirSync(this.#directory, { recursive: true });
      Table.erase(this.#directory);
    }
    const top = this.#toStored(this.#top);
    const body = encodeValue({ top, nextPage: this.#nextPage, replaced: this.#replaced, mark: this.mark });
    const root = Buffer.concat([Buffer.alloc(4), body]);
    root.writeUInt32BE(checksumOf(body, this.#directory));
    // One save late, which spares most readers of the previous root a retry.
    for (const page of this.#stored?.replaced ?? []) removeIfPresent(`${this.#directory}/${page}`);
    replaceFile(`${this.#directory}/${ROOT}`, root, {
      temporary: `${this.#directory}/${ROOT}.new`,
      sync: false,
    });
  }

  #collect(page: Page, bounds: Bounds, rows: [string, Uint8Array][]): void {
    const first = "children" in page ? childIndex(page, bounds.start) : lowerBound(page.keys, bounds.start);
    const end =
      bounds.end === undefined
        ? page.keys.length
        : lowerBound(page.keys, bounds.end, "children" in page ? 1 : 0);
    for (let step = 0; step < end - first && rows.length < bounds.limit; step++) {
      const at = bounds.reverse ? end - 1 - step : first + step;
      if ("children" in page) this.#collect(this.#load(page.children[at]!), bounds, rows);
      else rows.push([page.keys[at]!, this.#bytesOf(page.values[at]!)]);
    }
  }

  /** Returns the upper half of the page if it had to split. */
  #setIn(page: Page, key: string, value: Uint8Array | null): Page | undefined {
    if ("children" in page) {
      const at = childIndex(page, key);
      const child = this.#edit(page.children[at]!);
      const sibling = this.#setIn(child, key, value);
      if (sibling) {
        page.keys.splice(at + 1, 0, sibling.keys[0]!);
        page.children.splice(at + 1, 0, { page: sibling });
      } else if (child.keys.length === 0) {
        // The first key stays, being this page's own lower bound.
        page.keys.splice(at === 0 && page.keys.length > 1 ? 1 : at, 1);
        page.children.splice(at, 1);
      }
    } else {
      const at = lowerBound(page.keys, key);
      const present = page.keys[at] === key ? 1 : 0;
      page.keys.splice(at, present, ...(value ? [key] : []));
      const [old] = page.values.splice(at, present, ...(value ? [value] : []));
      if (Array.isArray(old)) this.#replaced.push(old[0]);
    }
    if (page.keys.length <= MOST_KEYS_IN_A_PAGE) return undefined;
    const half = page.keys.length >> 1;
    const keys = page.keys.splice(half);
    return "children" in page
      ? { keys, children: page.children.splice(half) }
      : { keys, values: page.values.splice(half) };
  }

  #load(child: Child): Page {
    child.page ??= fromStored(decodeValue<StoredPage>(this.#bytesOf(child.address!)));
    return child.page;
  }

  #bytesOf(value: Value): Uint8Array {
    if (!Array.isArray(value)) return value;
    const [number, checksum] = value;
    const bytes = readIfPresent(`${this.#directory}/${number}`);
    if (!bytes || !hasChecksum(bytes, checksum)) throw new UnreadableTable(this.#directory, number);
    return bytes;
  }

  #edit(child: Child): Page {
    const page = this.#load(child);
    if (child.address) this.#replaced.push(child.address[0]);
    child.address = undefined;
    return page;
  }

  #toStored(page: Page): StoredPage {
    const { keys } = page;
    if ("values" in page) {
      const isLarge = (value: Value): value is Uint8Array => value.length > MOST_BYTES_IN_A_VALUE;
      return packPage({
        keys,
        values: page.values.map((value) => (isLarge(value) ? this.#write(value) : value)),
      });
    }
    const children = page.children.map(
      ({ address, page }) => address ?? this.#write(encodeValue(this.#toStored(page!))),
    );
    return packPage({ keys, children });
  }

  /** A killed save leaves pages that the next save overwrites, since it counts from the same number. */
  #write(bytes: Uint8Array): PageAddress {
    const number = this.#nextPage++;
    writeFileSync(`${this.#directory}/${number}`, bytes);
    return [number, checksumOf(bytes, this.#directory)];
  }
}

function fromStored(stored: StoredPage): Page {
  const page = unpackPage(stored);
  return "children" in page
    ? { keys: page.keys, children: page.children.map((address) => ({ address })) }
    : page;
}

function lowerBound(keys: readonly string[], key: string, from = 0): number {
  let low = from;
  for (let high = keys.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (compareNames(keys[middle]!, key) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The first key takes no part: once its child has taken lower keys and split, it is out of order. */
function childIndex({ keys }: Page, key: string): number {
  const at = lowerBound(keys, key, 1);
  return keys[at] === key ? at : at - 1;
}
