import { statSync, utimesSync } from "node:fs";
import type { ObjectId } from "../../../objects-format/object.ts";
import { syncDirectory } from "../../base/durable.ts";
import { removeIfPresent } from "../../base/files.ts";
import { withLock } from "../../base/lock.ts";
import { pruneLockPath } from "../objects/disk-objects.ts";
import { idPrefixes, looseIds, loosePath } from "../objects/loose.ts";
import { isUnusedPack, UNUSED_PACK } from "../objects/pack-reader.ts";
import { installPack } from "../objects/pack-writer.ts";
import { buildPackFile, type PackItem } from "../packing/build-pack.ts";
import { StoredEntries } from "../packing/stored-entries.ts";
import { type Edge, Reach, stateRoots } from "../reach.ts";
import type { LocalStore, Store } from "../store.ts";
import { adoptPacks, removeEmptyDirectories, removePacks } from "./pack-files.ts";

// An object that nothing names may be one that a writer is about to name, so it is not deleted but moved to an
// unused pack. From then on writers store their own copy, and whoever reads from the pack renews its time. Only
// a pack that has lain unread for long is deleted, under a lock that shuts out renewal.

/** A pack of this size that holds nothing unused is not worth copying. */
const SETTLED_PACK_BYTES = 256 * 1024 * 1024;
/** Nor is a well-packed one of this many objects, until a tenth of those in use are outside it. */
const SETTLED_PACK_OBJECTS = 20_000;

export interface RepackOptions {
  /** Unused packs that were last read at or before this time are deleted. Without it, none is. */
  expireAt?: number;
  /** Given when a secret is being erased: private links to these are not followed, and missing objects delay nothing. */
  erased?: ReadonlySet<ObjectId> | undefined;
  /** Computes every delta afresh, among more candidates. */
  aggressive?: boolean | undefined;
}

export interface Repacked {
  /** How many objects are in use. */
  objects: number;
  /** How many are not, and wait to be deleted. */
  unused: number;
  deleted: number;
  /** Named, and not in the store. Nothing is deleted while there are any, since they may name others. */
  missing: ObjectId[];
}

/** Packs what State leads to. Call under the upkeep lock. */
export async function repack(store: LocalStore, options: RepackOptions): Promise<Repacked> {
  const directory = `${store.directory}/objects`;
  await adoptPacks(store);
  const loose = [...idPrefixes()].flatMap((prefix) => looseIds(directory, prefix));
  const stored = new StoredEntries(directory);
  try {
    const packs = stored.idsByPack();
    const idsIn = (stems: string[]): ObjectId[] => stems.flatMap((stem) => packs.get(stem)!);
    const isErased = ({ id, isPrivate }: Edge): boolean =>
      isPrivate === true && options.erased?.has(id) === true;
    const { used, missing } = await findUsed(store, isErased);

    const stems = [...packs.keys()];
    const isMain = (stem: string): boolean =>
      packs.get(stem)!.length >= Math.max(SETTLED_PACK_OBJECTS, 0.9 * used.size) && stored.isWellPacked(stem);
    const isSettled = (stem: string): boolean =>
      !options.aggressive &&
      (statSync(`${stem}.pack`).size >= SETTLED_PACK_BYTES || isMain(stem)) &&
      packs.get(stem)!.every((id) => used.has(id)) &&
      // A second copy, which is about to go, may be the only good one.
      [...loose, ...idsIn(stems.filter((other) => other !== stem))].every((id) => stored.isSound(stem, id));
    const inUse = stems.filter((stem) => !isUnusedPack(stem));
    const replaced = inUse.filter((stem) => !isSettled(stem));
    const settled = new Set(idsIn(inUse.filter((stem) => !replaced.includes(stem))));
    const { expireAt, erased } = options;
    const isExpired = (stem: string): boolean =>
      expireAt !== undefined &&
      (erased !== undefined || missing.length === 0) &&
      statSync(`${stem}.pack`).mtime.getTime() <= expireAt;
    const expired = stems.filter((stem) => isUnusedPack(stem) && isExpired(stem));
    const waiting = new Set(idsIn(stems.filter((stem) => isUnusedPack(stem) && !expired.includes(stem))));

    // An object that stays keeps what it names, so that having one always means having all below it.
    const fresh = new Set([...loose, ...idsIn(replaced)].filter((id) => !used.has(id)));
    const { found: kept } = await new Reach(store.objects, {
      skips: (edge) => used.has(edge.id) || isErased(edge),
      onTrouble: () => {},
    }).add([...fresh, ...(expired.length > 0 ? waiting : [])].map((id) => ({ id, path: "", root: "" })));
    const unused = new Set([...fresh, ...[...kept.keys()].filter((id) => !waiting.has(id))]);

    const write = (name: string, items: PackItem[]): Promise<string | undefined> =>
      writePack(store, `${directory}/pack/${name}`, items, options.aggressive ? undefined : stored);
    const written = [
      await write(
        "pack",
        [...used.values()].filter(({ id }) => !settled.has(id)),
      ),
      await write(
        UNUSED_PACK,
        Array.from(unused, (id) => kept.get(id) ?? { id, path: "" }),
      ),
    ];
    // The same objects make a pack of the same name.
    const isOld = (stem: string): boolean => !written.includes(stem);
    removePacks(replaced.filter(isOld));
    for (const id of loose) removeIfPresent(loosePath(directory, id));
    // What is being erased must not come back after a power loss.
    if (options.erased)
      for (const first of new Set(loose.map((id) => id.slice(0, 2)))) syncDirectory(`${directory}/${first}`);
    removeEmptyDirectories(store);

    const arePruned = await withLock(
      pruneLockPath(store.directory),
      { timeoutMs: store.lockTimeoutMs },
      async () => {
        // All or none, since an object in one may name objects in the others.
        if (!expired.filter(isOld).every(isExpired)) return false;
        removePacks(expired.filter(isOld));
        return true;
      },
    );
    const left = new Set(
      [...unused, ...waiting, ...(arePruned ? [] : idsIn(expired))].filter((id) => !used.has(id)),
    );
    const deleted = new Set(idsIn(expired).filter((id) => !used.has(id) && !left.has(id)));
    return { objects: used.size, unused: left.size, deleted: deleted.size, missing };
  } finally {
    stored.close();
  }
}

export async function findUsed(
  { objects, state }: Pick<Store, "objects" | "state">,
  skips: (edge: Edge) => boolean,
): Promise<{ used: Map<ObjectId, Edge>; missing: ObjectId[] }> {
  const missing: ObjectId[] = [];
  const reach = new Reach(objects, {
    skips,
    onTrouble({ id }, error) {
      if (error.kind === "damaged") throw error;
      missing.push(id);
    },
  });
  // As a transaction, so that what it saw is durable, and a damaged `state/` is rebuilt on the way.
  await reach.add(await state.transact(stateRoots));
  return { used: reach.found, missing };
}

async function writePack(
  { objects, scratch }: LocalStore,
  base: string,
  items: PackItem[],
  stored: StoredEntries | undefined,
): Promise<string | undefined> {
  if (items.length === 0) return undefined;
  return scratch.use(async (newPath) => {
    const pack = await buildPackFile({ objects, items, stored, window: stored ? undefined : 50 }, newPath());
    const now = new Date(Date.now());
    utimesSync(pack.path, now, now);
    return installPack(pack, base);
  });
}
