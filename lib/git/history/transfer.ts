import { mkdirSync, rmSync } from "node:fs";
import { isKind, SkeinError } from "../../base/errors.ts";
import { listIfPresent, readIfPresent } from "../../base/files.ts";
import type { LocalStore } from "../../store/store.ts";
import { GitRepository, ID_DIGITS } from "../repository.ts";
import { IdCache } from "./id-cache.ts";
import { listImports } from "./imports.ts";
import { SourcePack } from "./source-pack.ts";
import { TargetPack } from "./target-pack.ts";
import { type Progress, translatePack } from "./translate.ts";

/** An operation's context, to which a face may have added a way to show progress. */
export interface TransferContext {
  store: LocalStore;
  progress?: Progress | undefined;
}

export interface Transferred {
  /** The tips' ids on the other side. */
  ids: string[];
  /** How many were new there. */
  commits: number;
  objects: number;
}

const ONE_PACK = [
  "pack.packSizeLimit=0",
  "pack.indexVersion=2",
  "pack.writeReverseIndex=false",
  "core.fsync=none",
];
/** Mapped packs count as the process's memory. */
const SMALL_WINDOWS = ["core.packedGitWindowSize=32m", "core.packedGitLimit=512m", "pack.windowMemory=256m"];

class NotCached extends Error {}

/** Copies commits or tags, with what the other side lacks of their history, from Git to the store or back. */
export async function transfer(
  { store, progress }: TransferContext,
  repository: GitRepository,
  direction: "import" | "export",
  tips: readonly string[],
): Promise<Transferred> {
  const cache = new IdCache(store);
  try {
    return await store.scratch.use((newPath) =>
      new Transfer({ store, progress }, repository, direction === "import", cache, newPath).run(tips),
    );
  } finally {
    await cache.close();
  }
}

class Transfer {
  readonly #store: LocalStore;
  readonly #progress: Progress | undefined;
  readonly #isImport: boolean;
  readonly #cache: IdCache;
  readonly #newPath: () => string;
  readonly #git: GitRepository;
  readonly #storeGit: GitRepository;
  readonly #from: GitRepository;
  readonly #to: GitRepository;
  /** The tips of earlier imports that both sides have, by their id on the sending side. */
  readonly #shared = new Map<string, string>();

  constructor(
    { store, progress }: TransferContext,
    git: GitRepository,
    isImport: boolean,
    cache: IdCache,
    newPath: () => string,
  ) {
    this.#store = store;
    this.#progress = progress;
    this.#isImport = isImport;
    this.#cache = cache;
    this.#newPath = newPath;
    // Asking a partial clone about an object must not download it.
    this.#git = git.with({ env: { GIT_NO_LAZY_FETCH: "1" } });
    this.#storeGit = GitRepository.ofStore(store, git.env);
    [this.#from, this.#to] = isImport ? [this.#git, this.#storeGit] : [this.#storeGit, this.#git];
  }

  async run(tips: readonly string[]): Promise<Transferred> {
    const imports = (await listImports(this.#store)).filter(
      ({ commit }) => commit.length === ID_DIGITS[this.#git.hash],
    );
    const inGit = this.#git.present(imports.map(({ commit }) => commit));
    const inStore = this.#storeGit.present(imports.map(({ revision }) => revision));
    for (const { commit, revision } of imports) {
      if (!inGit.has(commit) || !inStore.has(revision)) continue;
      if (this.#isImport) this.#shared.set(commit, revision);
      else this.#shared.set(revision, commit);
    }
    const mayShare = this.#isImport ? inStore.size > 0 : this.#git.run(["for-each-ref", "--count=1"]) !== "";
    if (!mayShare) return this.#send(tips, []);

    const { had, isNothingNew } = await this.#findFrontier(tips);
    const attempt = async (): Promise<Transferred> => {
      if (!(await this.#isWholeThere(had.map((id) => this.#partnerOf(id))))) return this.#send(tips, []);
      if (isNothingNew) return { ids: tips.map((tip) => this.#partnerOf(tip)), commits: 0, objects: 0 };
      return this.#send(tips, had);
    };
    return attempt().catch(async (error) => {
      if (!(error instanceof NotCached)) throw error;
      await this.#rebuildCache(had);
      return attempt();
    });
  }

  /** What the receiver has among the tips, what those tag, and the parents of the commits that it lacks. */
  async #findFrontier(tips: readonly string[]): Promise<{ had: string[]; isNothingNew: boolean }> {
    if (tips.every((tip) => this.#shared.has(tip))) return { had: [...tips], isNothingNew: true };
    const peeled = this.#from.lines(
      ["cat-file", "--batch-check=%(objectname)"],
      tips.map((tip) => `${tip}^{commit}`),
    );
    const range = [...peeled, ...Array.from(this.#shared.keys(), (id) => `^${id}`)];
    const unsure = new Map(tips.filter((tip, at) => tip !== peeled[at]).map((tag) => [tag, [] as string[]]));
    for (const line of this.#from.lines(["rev-list", "--parents", "--stdin"], range)) {
      const [id, ...parents] = line.split(" ");
      unsure.set(id!, parents);
    }
    if (this.#git.hash === "sha1") await this.#cache.open();
    const guesses = new Map(Array.from(unsure.keys(), (id) => [id, this.#lookUp(id)]));
    const present = this.#to.present([...guesses.values()].filter((id) => id !== undefined));
    for (const [id, guess] of guesses) if (guess && present.has(guess)) unsure.delete(id);
    const named = new Set([...tips, ...peeled, ...[...unsure.values()].flat()]);
    return { had: [...named].filter((id) => !unsure.has(id)), isNothingNew: unsure.size === 0 };
  }

  /** The store has all that its objects name, and asking keeps gc from them. */
  async #isWholeThere(ids: readonly string[]): Promise<boolean> {
    if (this.#isImport)
      return (await Promise.all(ids.map((id) => this.#store.objects.has(id)))).every(Boolean);
    return this.#git.hasWhole(ids);
  }

  async #send(tips: readonly string[], had: readonly string[]): Promise<Transferred> {
    this.#checkWhole(tips, had);
    const [from, to] = [this.#from.hash, this.#to.hash];
    const objects = `${this.#to.commonDirectory}/objects`;
    return this.#withPack(this.#from, [...tips, ...had.map((id) => `^${id}`)], async (source) => {
      // On the file system that it will stay on. Git's gc clears such a file if this run is killed.
      const path = this.#isImport
        ? this.#newPath()
        : `${objects}/tmp_pack_${Math.random().toString(36).slice(2)}`;
      const target = new TargetPack(path, to, source.ids.length);
      try {
        const outside = (id: string): string => this.#partnerOf(id);
        const ids = await translatePack(source, { from, to, target, outside, progress: this.#progress });
        if (from === to ? ids.some((id, row) => id !== source.ids[row]) : new Set(ids).size < ids.length)
          throw new SkeinError("damaged", "the history holds an object that does not have an id of its own");
        if (ids.length > 0) target.install(objects);
        if (from !== to) await this.#cache.add(source.ids, ids);
        return {
          ids: tips.map((tip) => ids[source.rows.get(tip) ?? -1] ?? this.#partnerOf(tip)),
          commits: source.types.filter((type) => type === "commit").length,
          objects: ids.length,
        };
      } finally {
        target.close();
      }
    });
  }

  /** From the store alone: converting its objects back gives their Git ids. */
  async #rebuildCache(had: readonly string[]): Promise<void> {
    const known = [...this.#shared.keys(), ...had];
    const tips = this.#isImport ? known.flatMap((id) => this.#lookUp(id) ?? []) : had;
    await this.#withPack(this.#storeGit, tips, async (source) => {
      const outside = (id: string): string => this.#partnerOf(id);
      await this.#cache.add(source.ids, await translatePack(source, { from: "sha256", to: "sha1", outside }));
    });
  }

  /** Git finds the objects, and keeps the deltas and compressed bytes that it has. */
  async #withPack<Result>(
    git: GitRepository,
    range: readonly string[],
    use: (source: SourcePack) => Promise<Result>,
  ): Promise<Result> {
    const directory = this.#newPath();
    mkdirSync(`${directory}/pack`, { recursive: true });
    let source: SourcePack | undefined;
    try {
      const packer = git.writingTo(directory).with({ settings: [...ONE_PACK, ...SMALL_WINDOWS] });
      const [name] = packer.lines(
        ["pack-objects", "-q", "--revs", "--delta-base-offset", `${directory}/p`],
        range,
      );
      source = new SourcePack(git, `${directory}/p-${name}`);
      return await use(source);
    } catch (error) {
      const isPartial = listIfPresent(`${git.commonDirectory}/objects/pack`).some((name) =>
        name.endsWith(".promisor"),
      );
      if (!isKind(error, "git") || !isPartial) throw error;
      throw new SkeinError("unsupported", `${git.root} is a partial clone, and lacks some of that history`, {
        hint: "import from a full clone or with --from URL; `skein git snapshot` needs no history",
        cause: error,
      });
    } finally {
      source?.file.close();
      rmSync(directory, { recursive: true, force: true });
    }
  }

  /** A commit's new id depends on all of its ancestors. */
  #checkWhole(tips: readonly string[], had: readonly string[]): void {
    const git = this.#from;
    const cut = new Set(readIfPresent(`${git.commonDirectory}/shallow`)?.toString().split("\n"));
    if (cut.size === 0) return;
    const oldest = git.lines(
      ["rev-list", "--max-parents=0", "--stdin"],
      [...tips, ...had.map((id) => `^${id}`)],
    );
    if (!oldest.some((id) => cut.has(id) && /^tree \w+\nparent /.test(git.run(["cat-file", "commit", id]))))
      return;
    throw new SkeinError(
      "unsupported",
      `${git.root} is a shallow clone, and lacks the start of that history`,
      {
        hint: "run `git fetch --unshallow` there; `skein git snapshot` needs no history",
      },
    );
  }

  #lookUp(id: string): string | undefined {
    return this.#git.hash === "sha256" ? id : (this.#shared.get(id) ?? this.#cache.get(id));
  }

  #partnerOf(id: string): string {
    const partner = this.#lookUp(id);
    if (!partner) throw new NotCached(`the other id of ${id} is not known`);
    return partner;
  }
}
