import type { ObjectId } from "../../objects-format/object.ts";
import { SkeinError } from "../base/errors.ts";
import { shortId } from "../source/revisions.ts";
import { type Ref, type RefUpdate, readRef, updateRefs } from "../store/refs.ts";
import type { Store } from "../store/store.ts";

/** Points refs at what came from Git: all of them, or none if one holds what `mayReplace` does not give up. */
export async function keepAt(
  store: Store,
  refs: readonly Ref[],
  actor: string,
  mayReplace: (old: ObjectId, next: Ref) => boolean,
  hint = "choose another name",
): Promise<void> {
  const olds = await store.state.read((state) => Promise.all(refs.map(({ name }) => readRef(state, name))));
  const updates: RefUpdate[] = [];
  for (const [at, { name, id }] of refs.entries()) {
    const old = olds[at];
    if (old === id) continue;
    if (old && !mayReplace(old, refs[at]!))
      throw new SkeinError("conflict", `${name} is at ${shortId(old)}, which ${shortId(id)} would displace`, {
        hint,
      });
    updates.push({ name, next: id, expected: old ?? null });
  }
  if (updates.length > 0) await updateRefs(store, updates, { actor });
}
