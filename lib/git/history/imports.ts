import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { KeySpace } from "../../store/state/key-space.ts";
import type { Store } from "../../store/store.ts";
import type { GitRepository } from "../repository.ts";

export interface Imported {
  revision: ObjectId;
  commit: GitId;
}

/** By revision and Git commit. They are not links: gc may drop the history, so ask whether the store has it. */
const imports = new KeySpace<true>("git/imported");

/** The tips of all imports. What they lead to is Git's own content, and not working bytes. */
export async function listImports({ state }: Store): Promise<Imported[]> {
  const rows = await state.read((reader) => imports.list(reader));
  return rows.map(({ parts: [revision, commit] }) => ({ revision: revision!, commit: commit! }));
}

export function noteImport({ state }: Store, { revision, commit }: Imported): Promise<void> {
  return state.transact(async (tx) => {
    if (!(await imports.get(tx, [revision, commit]))) imports.put(tx, [revision, commit], true);
  });
}

/** Git can read a store, whose revisions hold working bytes and whose refs are not Git's to move. */
export function checkNotStore(git: GitRepository): void {
  if (!git.settings().has("skein.format")) return;
  throw new SkeinError("bad_input", `${git.root} is a Skein store`, {
    hint: "`skein sync` moves work between stores",
  });
}
