import type { ObjectId } from "../../objects-format/object.ts";
import { SkeinError } from "../base/errors.ts";
import { shortId } from "../source/revisions.ts";
import { readRef, updateRefs } from "../store/refs.ts";
import type { Store } from "../store/store.ts";

/** Points a ref at what came from Git, unless that would drop work which `mayReplace` does not give up. */
export async function keepAt(
  store: Store,
  name: string,
  next: ObjectId,
  actor: string,
  mayReplace: (old: ObjectId) => Promise<boolean>,
): Promise<void> {
  const old = await store.state.read((state) => readRef(state, name));
  if (old === next) return;
  if (old && !(await mayReplace(old))) {
    throw new SkeinError(
      "conflict",
      `${name} is at ${shortId(old)}, which ${shortId(next)} does not follow`,
      {
        hint: `choose another name, or move it with \`skein update-ref ${name} ${next}\``,
      },
    );
  }
  await updateRefs(store, [{ name, next, expected: old ?? null }], { actor });
}
