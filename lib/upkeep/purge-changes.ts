import type { Link } from "../../objects-format/cbor.ts";
import { changes, changeVersions, contextRecords } from "../landing/change/changes.ts";
import { treeOf } from "../source/revisions.ts";
import { entryAt } from "../source/trees.ts";
import { sameVersion } from "../source/working-file.ts";
import type { Store } from "../store/store.ts";

/** Drops the earlier versions of changes that brought any of `paths`, and the work of abandoned ones that do. */
export async function purgeChanges({ objects, state }: Store, paths: readonly string[]): Promise<void> {
  async function brings(work: Link | undefined, base: Link | undefined): Promise<boolean> {
    for (const path of paths) {
      const [version, old] = await Promise.all(
        [work, base].map(async (link) => link && entryAt(objects, await treeOf(objects, link.id), path)),
      );
      if (version && !sameVersion(version, old)) return true;
    }
    return false;
  }

  for (const { parts, value } of await state.read((reader) => changeVersions.list(reader))) {
    const { revision, base } = await contextRecords.read(objects, value.id);
    if (await brings(revision, base)) await state.transact(async (tx) => changeVersions.delete(tx, parts));
  }
  for (const { parts, value: change } of await state.read((reader) => changes.list(reader))) {
    if (change.state !== "abandoned") continue;
    const old = await contextRecords.read(objects, change.context.id);
    if (!(await brings(change.source, old.base)) && !(await brings(old.revision, old.base))) continue;
    const context = await objects.write((writer) =>
      contextRecords.write(writer, { ...old, revision: old.base }),
    );
    await state.transact(async (tx) => changes.put(tx, parts, { ...change, context, source: undefined }));
  }
}
