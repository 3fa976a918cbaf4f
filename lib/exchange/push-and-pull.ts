import { rmSync, writeFileSync } from "node:fs";
import type { ObjectId } from "../../objects-format/object.ts";
import { type ErrorKind, SkeinError } from "../base/errors.ts";
import { readObjectAtHub, writeBlobAtHub } from "../operation/hub/blobs.ts";
import { lineOf } from "../operation/hub/connection.ts";
import { type OperationContext, operation } from "../operation/operation.ts";
import { identitiesOf, repositoryIdentity } from "../store/create-store.ts";
import type { Ref } from "../store/refs.ts";
import { KeySpace } from "../store/state/key-space.ts";
import type { Pushes } from "../team/pushed-bundles.ts";
import { type ImportedBundle, type ImportOptions, importBundle } from "./import-bundle.ts";
import { CONTENT_FIELDS, signerFor, TRUST_FIELDS, trustedFor } from "./operations.ts";
import { addPush, listPushes, namesFor } from "./pushes.ts";
import { tooLarge } from "./read-bundle.ts";
import { parseSenderName, senders } from "./senders.ts";
import { chunksOf } from "./transfer-files.ts";
import { type WrittenBundle, writeBundle } from "./write-bundle.ts";

/** By the hub's repository: what this store's pushes hold, up to the one of that number. */
const pushed = new KeySpace<{ number: number; refs: Ref[] } & WrittenBundle["sent"]>("pushed");
/** By the hub's repository and the sender: the number of the last bundle imported. */
const pulled = new KeySpace<number>("pulled");

export const syncPush = operation({
  name: "sync push",
  summary: "Leave a bundle at the hub, without what earlier pushes hold",
  role: "contributor",
  input: {
    ...CONTENT_FIELDS,
    afresh: { type: "boolean", help: "replace this store's earlier pushes, and build on none" },
  },
  async run(context, { afresh, sign, key, ...options }): Promise<WrittenBundle> {
    const { store } = context;
    const { you, senders: all } = await listPushes.run(context, {});
    const [{ copy }, repository] = [await store.state.read(identitiesOf), await repositoryIdentity(store)];
    const own = all.find((each) => each.copy === copy && each.member === you);
    const [plain, marked] = namesFor(you, copy);
    const sender = own?.name ?? (all.some(({ name }) => name === plain) ? marked : plain);
    const last = await store.state.read((state) => pushed.get(state, [repository]));
    const known = !afresh && own && last?.number === own.bundles.at(-1)!.number ? last : undefined;
    const request = known && { ...known, commits: [...known.refs.map(({ id }) => id), ...known.commits] };
    const signer = await signerFor(context, { sign, key });

    return store.scratch.use(async (newPath) => {
      const file = newPath();
      try {
        const made = await writeBundle(
          context,
          { ...options, as: sender, repository, request, signer },
          (bytes) => writeFileSync(file, bytes, { flag: "a", mode: 0o600 }),
        );
        const most = store.settings.get("sync.maxSize");
        const chunks = chunksOf(context, file, most, () => tooLarge(most));
        const bundle = await writeBlobAtHub(await lineOf(context), made.bytes, chunks);
        const input = { sender, copy, bundle, after: known?.number, operationId: undefined };
        const { number } = await addPush.run(context, input);
        const moved = new Set(made.refs.map(({ name }) => name));
        const refs = [...made.refs, ...(known?.refs.filter(({ name }) => !moved.has(name)) ?? [])];
        const entries = [...new Set([...(known?.entries ?? []), ...made.sent.entries])];
        const commits = made.sent.commits.length > 0 ? made.sent.commits : (known?.commits ?? []);
        await store.state.transact(async (tx) =>
          pushed.put(tx, [repository], { number, refs, entries, commits }),
        );
        return made;
      } finally {
        rmSync(file, { force: true });
      }
    });
  },
});

export interface Pulled {
  imported: ImportedBundle[];
  /** A bundle that fails keeps back only its sender's later ones. */
  failed: { sender: string; errorKind: ErrorKind; error: string; hint: string | undefined }[];
}

export const syncPull = operation({
  name: "sync pull",
  summary: "Import what other stores have pushed to the hub",
  role: "reader",
  input: {
    names: { type: "string", positional: true, list: true, value: "NAME", help: "only these senders" },
    ...TRUST_FIELDS,
  },
  async run(context, { names: typed, ...trust }): Promise<Pulled> {
    const { store, actor } = context;
    const { senders: all } = await listPushes.run(context, {});
    const names = typed.map(parseSenderName);
    const unknown = names.find((name) => !all.some((each) => each.name === name));
    if (unknown) throw new SkeinError("not_found", `the hub has no push from ${unknown}`);
    const [{ copy }, repository] = [await store.state.read(identitiesOf), await repositoryIdentity(store)];
    const options = { actor, repository, ...(await trustedFor(context, store, trust)) };
    const result: Pulled = { imported: [], failed: [] };
    for (const { name, copy: maker, bundles } of all) {
      if (names.length > 0 ? !names.includes(name) : maker === copy) continue;
      try {
        await pullFrom(context, bundles, { ...options, from: parseSenderName(name) }, result.imported);
      } catch (error) {
        if (!(error instanceof SkeinError) || error.kind === "unreachable") throw error;
        result.failed.push({ sender: name, errorKind: error.kind, error: error.message, hint: error.hint });
      }
    }
    return result;
  },
});

async function pullFrom(
  context: OperationContext,
  bundles: Pushes["bundles"],
  options: ImportOptions & { from: string; repository: string; maxBytes: number },
  imported: ImportedBundle[],
): Promise<void> {
  const { store } = context;
  const { from, repository, maxBytes } = options;
  const line = await lineOf(context);
  const take = (id: ObjectId): Promise<ImportedBundle> =>
    importBundle(store, readObjectAtHub(line, id, maxBytes), options);
  // A sender that was forgotten starts from the beginning.
  const last = await store.state.read(async (state) =>
    (await senders.get(state, [from])) ? pulled.get(state, [repository, from]) : undefined,
  );
  for (const [at, { number, bundle, bytes }] of bundles.entries()) {
    if (number <= (last ?? 0)) continue;
    if (bytes > maxBytes) throw tooLarge(maxBytes);
    const taken = await take(bundle.id).catch(async (error) => {
      // What it builds on was pulled once, and gc has dropped it since.
      if (!(error instanceof SkeinError && error.details?.missing)) throw error;
      for (const earlier of bundles.slice(0, at)) await take(earlier.bundle.id);
      return take(bundle.id);
    });
    imported.push(taken);
    await store.state.transact(async (tx) => pulled.put(tx, [repository, from], number));
  }
}
