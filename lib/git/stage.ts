import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { decodeName } from "../../objects-format/name.ts";
import { SkeinError } from "../base/errors.ts";
import { lstatIfPresent, osPath, unlessMissing } from "../base/files.ts";
import { OWN_INDEX, withHiddenSettings } from "../base/git.ts";
import { ancestorsOf, isGitattributesName, isReservedName, joinPath } from "../base/paths.ts";
import { displayPath } from "../base/text.ts";
import { type GitRepository, isTrue, nulEnded } from "./repository.ts";

/** What the attributes and settings make Git do to one file. */
export interface Conversion {
  /** Such as `lfs` or `git-crypt`. */
  filter: string | undefined;
  /** False if a checkout holds the blob's own bytes for certain. */
  changesCheckout: boolean;
  /** Equal for two files that Git treats alike. */
  key: string;
}

const ATTRIBUTES = ["filter", "ident", "working-tree-encoding", "eol", "text", "crlf"];

const SETTINGS = [
  ...OWN_INDEX,
  "core.untrackedCache=false",
  // These describe the user's checkout, and not this one.
  "core.bare=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
  "core.precomposeUnicode=false",
  "core.fsyncMethod=batch",
];

/** A throw-away worktree and index of a repository, where Git converts files with the user's settings and keys. */
export class Stage {
  readonly git: GitRepository;
  /** Without, a checkout has a link as a plain file. */
  readonly hasSymlinks: boolean;
  readonly #directory: string;
  readonly #checkout: string | undefined;
  readonly #settings: ReadonlyMap<string, string>;

  constructor(repository: GitRepository, directory: string) {
    const root = `${directory}/files`;
    mkdirSync(root, { recursive: true, mode: 0o700 });
    const env = {
      GIT_DIR: repository.gitDirectory,
      GIT_WORK_TREE: root,
      GIT_INDEX_FILE: `${directory}/index`,
    };
    this.git = repository.with({ root, env, settings: SETTINGS });
    this.#directory = directory;
    this.#checkout = repository.root === repository.gitDirectory ? undefined : repository.root;
    this.#settings = repository.settings();
    this.hasSymlinks = isTrue(this.#settings.get("core.symlinks") ?? "true");
  }

  /** By the attribute files among the stage's files, or else in its index. */
  conversionsOf(paths: readonly string[]): Map<string, Conversion> {
    const conversions = new Map<string, Conversion>();
    if (paths.length === 0) return conversions;
    const fields = this.git.fields(["check-attr", "-z", "--stdin", ...ATTRIBUTES], nulEnded(paths));
    const writesCrlf =
      isTrue(this.#settings.get("core.autocrlf")) || /^crlf$/i.test(this.#settings.get("core.eol") ?? "");
    for (const [row, path] of paths.entries()) {
      const values = ATTRIBUTES.map((_, column) => fields[3 * (row * ATTRIBUTES.length + column) + 2]!);
      const [filter, ident, encoding, eol] = values.map((value) =>
        value === "unspecified" || value === "unset" ? undefined : value,
      );
      conversions.set(path, {
        filter: filter === "set" ? undefined : filter,
        changesCheckout: Boolean(filter || ident || encoding || eol === "crlf" || writesCrlf),
        key: values.join(" "),
      });
    }
    return conversions;
  }

  /** A Git for which a filter that fails is an error. By default Git would go on with the unfiltered bytes. */
  filtering(conversions: ReadonlyMap<string, Conversion>, step: "clean" | "smudge"): GitRepository {
    const required = new Set<string>();
    for (const [path, { filter }] of conversions) {
      if (!filter) continue;
      if (this.#settings.get(`filter.${filter}.${step}`) || this.#settings.get(`filter.${filter}.process`)) {
        required.add(filter);
      } else if (step === "clean") {
        const lack = `${displayPath(path)} needs the filter ${displayPath(filter)}, which is not set up here`;
        throw new SkeinError("refused", `${lack}; nothing was written to Git`, {
          hint: "set it up in the Git repository, as `git lfs install` or `git-crypt unlock` does",
        });
      }
    }
    if (required.size === 0) return this.git;
    this.#lendCheckout([...conversions.keys()]);
    return withHiddenSettings(
      this.git,
      Array.from(required, (filter) => [`filter.${filter}.required`, "true"]),
    );
  }

  remove(): void {
    rmSync(this.#directory, { recursive: true, force: true });
  }

  /** A filter may be a script in the checkout, or read a key there, so links stand in for what the stage lacks. */
  #lendCheckout(paths: readonly string[]): void {
    if (!this.#checkout) return;
    const { root } = this.git;
    // Real directories on the way to every file, or Git would find the checkout's attribute files there.
    const directories = new Set(["", ...paths.flatMap(ancestorsOf)]);
    for (const directory of directories) mkdirSync(osPath(`${root}/${directory}`), { recursive: true });
    const own = new Set(paths);
    for (const directory of directories) {
      const names = unlessMissing(() => readdirSync(osPath(`${this.#checkout}/${directory}`), "buffer"));
      for (const name of (names ?? []).map(decodeName)) {
        const path = joinPath(directory, name);
        if (isReservedName(name) || isGitattributesName(name) || own.has(path)) continue;
        if (!lstatIfPresent(`${root}/${path}`))
          symlinkSync(osPath(`${this.#checkout}/${path}`), osPath(`${root}/${path}`));
      }
    }
  }
}

export async function withStage<Result>(
  repository: GitRepository,
  directory: string,
  action: (stage: Stage) => Promise<Result>,
): Promise<Result> {
  const stage = new Stage(repository, directory);
  try {
    return await action(stage);
  } finally {
    stage.remove();
  }
}
