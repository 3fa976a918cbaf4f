import type { ObjectId } from "../../objects-format/object.ts";
import { encodeTree, Mode, type TreeEntry } from "../../objects-format/tree.ts";
import type { ObjectWriter } from "../store/objects/object-store.ts";
import { type Listing, namesOf } from "./listing.ts";
import type { Skipped } from "./skipped.ts";
import { Stamps } from "./stamps.ts";
import type { CachedDirectory } from "./stat-cache.ts";
import type { FileVersion } from "./working-file.ts";

/** A directory while it is being scanned. It starts as the last scan left it. */
export class DirectoryDraft {
  readonly listing: Listing;
  readonly names: string[];
  readonly subdirectories = new Map<string, CachedDirectory>();
  readonly skipped: Skipped[];
  readonly #cached: CachedDirectory | undefined;
  stamps: Stamps;
  isSameTree: boolean;

  constructor(listing: Listing, cached: CachedDirectory | undefined) {
    this.listing = listing;
    this.names = namesOf(listing);
    this.skipped = [...listing.skipped];
    this.#cached = cached;
    this.isSameTree = cached?.listing.names === listing.names;
    this.stamps = this.isSameTree ? cached!.stamps : Stamps.empty(this.names.length + 1);
    if (!cached || this.isSameTree) return;
    const oldRows = new Map(namesOf(cached.listing).map((name, row) => [name, row]));
    this.names.forEach((name, row) => {
      if (oldRows.has(name)) this.stamps.copyRow(row, cached.stamps, oldRows.get(name)!);
    });
  }

  get ownStamps(): Stamps {
    if (this.stamps === this.#cached?.stamps) this.stamps = this.stamps.copy();
    return this.stamps;
  }

  /** All but the files that no watcher suspects, or whose stamps vouch for them. Most of a scan is spent here. */
  rowsInDoubt(prefix: string, suspects: ReadonlySet<string> | undefined, mostBytes: number): number[] {
    const { names, stamps } = this;
    const rows: number[] = [];
    for (let row = 0; row < names.length; row++) {
      const name = names[row]!;
      const isQuiet = suspects !== undefined && !suspects.has(name);
      if (isQuiet ? !stamps.isFile(row) : !stamps.vouchesForFile(row, prefix + name, mostBytes))
        rows.push(row);
    }
    return rows;
  }

  /** Whether a regular file here still holds what it held at the last scan. */
  vouchesForText(directory: string, name: string): boolean {
    const row = this.names.indexOf(name);
    return this.stamps.mode(row) === Mode.file && this.stamps.vouchesForFile(row, `${directory}/${name}`);
  }

  setVersion(row: number, version: FileVersion | undefined): void {
    const { stamps } = this;
    if ((version?.mode ?? 0) === stamps.mode(row) && (!version || version.id === stamps.id(row))) return;
    this.ownStamps.setVersion(row, version);
    this.isSameTree = false;
  }

  addSubdirectory(name: string, directory: CachedDirectory): void {
    this.subdirectories.set(name, directory);
    for (const skipped of directory.skipped) this.skipped.push(skipped);
  }

  /** Undefined for a directory with nothing to store, which Git does not record either. */
  async storeTree(writer: ObjectWriter): Promise<ObjectId | undefined> {
    const idOf = this.stamps.ids();
    const entries = this.names
      .map((name, row): TreeEntry => ({ name, mode: this.stamps.mode(row) as Mode, id: idOf(row) }))
      .filter(({ mode }) => mode > 0);
    return entries.length === 0 ? undefined : writer.add("tree", encodeTree(entries));
  }
}
