import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { basename, dirname } from "node:path";
import { decodeName, encodeName } from "../../objects-format/name.ts";
import { type Environment, type RunResult, runProgram } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import { lstatIfPresent } from "../base/files.ts";
import { plainLine, quoted } from "../base/text.ts";
import type { OperationContext } from "../operation/operation.ts";
import { type GitId, gitEnvironment } from "../source/git-checkout.ts";
import type { LocalStore } from "../store/store.ts";

export type GitHash = "sha1" | "sha256";

export const ID_DIGITS: Record<GitHash, number> = { sha1: 40, sha256: 64 };

interface Facts {
  /** The top of the worktree; the Git directory if there is none. */
  root: string;
  gitDirectory: string;
  commonDirectory: string;
  hash: GitHash;
  env: Environment;
  /** Git's own options, before the command's name. */
  flags: readonly string[];
}

export interface RunningGit {
  child: ChildProcessWithoutNullStreams;
  /** Fails with what Git said, unless it exits 0. */
  finished(): Promise<void>;
}

// Ids must mean the objects that hash to them, whatever this clone shows in their place.
const TRUE_OBJECTS = { GIT_NO_REPLACE_OBJECTS: "1", GIT_GRAFT_FILE: "" };
const SYNCED = ["-c", "core.fsync=committed,reference,derived-metadata"];

/** A Git repository, bare or not, reached through `git`. */
export class GitRepository {
  declare readonly root: string;
  declare readonly gitDirectory: string;
  declare readonly commonDirectory: string;
  declare readonly hash: GitHash;
  declare readonly env: Environment;
  declare readonly flags: readonly string[];

  private constructor(facts: Facts) {
    Object.assign(this, facts);
  }

  /** The repository that `directory` is in. */
  static open(directory: string, inherited: Environment): GitRepository {
    if (!lstatIfPresent(`${directory}/.`)) throw new SkeinError("not_found", `${directory} is no directory`);
    const env = { ...gitEnvironment(inherited), ...TRUE_OBJECTS };
    const questions = ["--git-dir", "--git-common-dir", "--show-object-format", "--show-toplevel"];
    const { stdout, stderr } = runProgram("git", ["rev-parse", "--path-format=absolute", ...questions], {
      cwd: directory,
      env,
    });
    // Without a worktree, Git fails at the last question only.
    const [gitDirectory, commonDirectory, hash, top] = stdout.toString().split("\n");
    if (!gitDirectory || !commonDirectory || (hash !== "sha1" && hash !== "sha256"))
      throw new SkeinError("git", `Git cannot open a repository at ${directory}: ${plainLine(stderr, 400)}`);
    const flags = ["--literal-pathspecs", ...SYNCED];
    return new GitRepository({ root: top || gitDirectory, gitDirectory, commonDirectory, hash, env, flags });
  }

  /** The caller's worktree or, from a workspace, the repository that holds the store. */
  static of({ checkout, store, env }: Pick<OperationContext, "checkout" | "store" | "env">): GitRepository {
    if (checkout.git) return GitRepository.open(checkout.git.root, env);
    const home = dirname(store.directory);
    if (basename(store.directory) !== "skein" || !lstatIfPresent(`${home}/HEAD`))
      throw new SkeinError("not_found", `the store at ${store.directory} belongs to no Git repository`);
    return GitRepository.open(basename(home) === ".git" ? dirname(home) : home, env);
  }

  /** The store is a Git repository too. */
  static ofStore({ directory }: LocalStore, env: Environment): GitRepository {
    return GitRepository.bare(directory, "sha256", env);
  }

  /** A repository of Skein's own. */
  static bare(directory: string, hash: GitHash, inherited: Environment): GitRepository {
    const env = { ...gitEnvironment(inherited), ...TRUE_OBJECTS, GIT_DIR: directory };
    const places = { root: directory, gitDirectory: directory, commonDirectory: directory };
    return new GitRepository({ ...places, hash, env, flags: [] });
  }

  /** The same repository, with more variables and settings or from another directory. */
  with(change: { env?: Environment; settings?: readonly string[]; root?: string }): GitRepository {
    return new GitRepository({
      ...this,
      root: change.root ?? this.root,
      env: { ...this.env, ...change.env },
      flags: [...this.flags, ...(change.settings ?? []).flatMap((setting) => ["-c", setting])],
    });
  }

  /** Reads objects from `directory` too, and writes them only there. */
  writingTo(directory: string): GitRepository {
    const own = JSON.stringify(`${this.commonDirectory}/objects`);
    return this.with({ env: { GIT_OBJECT_DIRECTORY: directory, GIT_ALTERNATE_OBJECT_DIRECTORIES: own } });
  }

  attempt(args: readonly string[], input = ""): RunResult {
    const { root: cwd, env } = this;
    return runProgram("git", [...this.flags, ...args], { cwd, env, input: encodeName(input) });
  }

  /** What Git printed, without the last line break. */
  run(args: readonly string[], input?: string): string {
    const { status, stdout, stderr } = this.attempt(args, input);
    if (status !== 0) throw gitFailure(args, stderr);
    return decodeName(stdout).replace(/\n$/, "");
  }

  /** The lines that Git printed, given these. */
  lines(args: readonly string[], input: readonly string[] = []): string[] {
    const output = this.run(args, input.map((line) => `${line}\n`).join(""));
    return output === "" ? [] : output.split("\n");
  }

  /** Those of the objects that the repository has. */
  present(ids: readonly GitId[]): Set<GitId> {
    const rows =
      ids.length > 0 ? this.lines(["cat-file", "--buffer", "--batch-check=%(objectname)"], ids) : [];
    return new Set(rows.filter((row) => !row.endsWith(" missing")));
  }

  isAncestor(ancestor: GitId, descendant: GitId): boolean {
    return this.attempt(["merge-base", "--is-ancestor", ancestor, descendant]).status === 0;
  }

  /** The NUL-ended fields that Git printed. */
  fields(args: readonly string[], input?: string): string[] {
    return this.run(args, input).split("\0").slice(0, -1);
  }

  /** `outlivesCaller` is for a Git that holds a lock file, which only that Git would ever remove. */
  start(args: readonly string[], { outlivesCaller = false } = {}): RunningGit {
    const { spawn } = process.getBuiltinModule("node:child_process");
    const options = { cwd: this.root, env: this.env, detached: outlivesCaller };
    const child = spawn("git", [...this.flags, ...args], options);
    let said = "";
    child.stderr.on("data", (chunk) => {
      said = (said + chunk).slice(0, 4096);
    });
    // If Git stops reading, its exit status says why.
    child.stdin.on("error", () => {});
    const ended = new Promise<unknown>((settle) => child.on("error", settle).on("close", settle));
    const finished = async (): Promise<void> => {
      const outcome = await ended;
      if (outcome !== 0) throw gitFailure(args, said || String(outcome ?? child.signalCode));
    };
    return { child, finished };
  }

  /** Undefined if the name means nothing. */
  lookUp(name: string): GitId | undefined {
    const { status, stdout } = this.attempt(["rev-parse", "--quiet", "--verify", "--end-of-options", name]);
    const id = stdout.toString().trim();
    return status === 0 && /^[0-9a-f]+$/.test(id) ? id : undefined;
  }

  resolve(name: string, type: "commit" | "tree" | "object"): GitId {
    // In two steps, since a name such as `:/text` would take the suffix as its own.
    const named = /^[0-9a-f]+$/.test(name) ? name : this.lookUp(name);
    const id = named && this.lookUp(`${named}^{${type}}`);
    if (!id) throw new SkeinError("not_found", `${quoted(name)} names no ${type} in ${this.root}`);
    return id;
  }

  /** By key; the last value of each. */
  settings(): Map<string, string> {
    return new Map(
      this.fields(["config", "-z", "--list"]).map((row) => {
        const [key, ...value] = row.split("\n");
        return [key!, value.length > 0 ? value.join("\n") : "true"];
      }),
    );
  }
}

export function isTrue(setting: string | undefined): boolean {
  return /^(true|yes|on|1)$/i.test(setting ?? "");
}

export function nulEnded(fields: readonly string[]): string {
  return fields.map((field) => `${field}\0`).join("");
}

export function gitFailure(args: readonly string[], said: string): SkeinError {
  const kind = /\.lock': File exists/.test(said) ? "busy" : "git";
  return new SkeinError(kind, `git ${args[0]} failed: ${plainLine(said, 400)}`);
}
