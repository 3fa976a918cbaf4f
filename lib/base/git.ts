import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { decodeName, encodeName } from "../../objects-format/name.ts";
import { type Environment, type RunResult, runProgram } from "./child-process.ts";
import { SkeinError } from "./errors.ts";
import { plainLine } from "./text.ts";

type Input = Uint8Array | string;

export interface GitChange {
  root?: string | undefined;
  /** One that is undefined is removed. */
  env?: Environment | undefined;
  /** Each `NAME=VALUE`. */
  settings?: readonly string[];
}

/** For a Git that finds its repository by its directory, takes no optional lock and asks nothing. */
export const BY_DIRECTORY: Environment = {
  // Set inside Git's own hooks, where they would point every call at one repository.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
  GIT_PREFIX: undefined,
  GIT_LITERAL_PATHSPECS: undefined,
  GIT_GLOB_PATHSPECS: undefined,
  GIT_NOGLOB_PATHSPECS: undefined,
  GIT_ICASE_PATHSPECS: undefined,
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
};

/** Ids must mean the objects that hash to them, whatever a clone shows in their place. */
export const TRUE_OBJECTS: Environment = { GIT_NO_REPLACE_OBJECTS: "1", GIT_GRAFT_FILE: "" };

/** For a Git with an index of its own: each of these would reach the user's repository or files. */
export const OWN_INDEX = ["core.hooksPath=/dev/null", "core.splitIndex=false", "core.fsmonitor=false"];

/** The one way to run `git`. Subclasses say which repository it finds, and what of the user's applies. */
export class Git {
  readonly root: string;
  /** As it was inherited. */
  readonly env: Environment;
  /** What Git is given besides, or instead. */
  readonly variables: Environment;
  /** Git's own options, before the command's name. */
  readonly flags: readonly string[];

  constructor(root: string, env: Environment, variables: Environment, flags: readonly string[] = []) {
    this.root = root;
    this.env = env;
    this.variables = variables;
    this.flags = flags;
  }

  /** The same, with more variables and settings or from another directory. */
  with({ root = this.root, env, settings = [] }: GitChange): this {
    return Object.assign(Object.create(Object.getPrototypeOf(this)), this, {
      root,
      variables: { ...this.variables, ...env },
      flags: [...this.flags, ...settings.flatMap((setting) => ["-c", setting])],
    });
  }

  /** Runs Git and returns its outcome, whatever that is. */
  attempt(args: readonly string[], input: Input = "", timeoutMs?: number): RunResult {
    const bytes = typeof input === "string" ? encodeName(input) : input;
    return runProgram("git", [...this.flags, ...args], { ...placeOf(this), input: bytes, timeoutMs });
  }

  bytes(args: readonly string[], input?: Input): Buffer {
    const { status, stdout, stderr } = this.attempt(args, input);
    if (status !== 0) throw gitFailure(args, stderr);
    return stdout;
  }

  /** What Git printed, without the last line break. */
  run(args: readonly string[], input?: Input): string {
    return decodeName(this.bytes(args, input)).replace(/\n$/, "");
  }

  /** The same, but undefined if Git fails or prints nothing. */
  ask(args: readonly string[]): string | undefined {
    const { status, stdout } = this.attempt(args);
    return (status === 0 && decodeName(stdout).replace(/\n$/, "")) || undefined;
  }

  /** The lines that Git printed, given these. */
  lines(args: readonly string[], input: readonly string[] = []): string[] {
    const output = this.run(args, input.map((line) => `${line}\n`).join(""));
    return output === "" ? [] : output.split("\n");
  }

  /** The NUL-ended fields that Git printed. */
  fields(args: readonly string[], input?: Input): string[] {
    return this.run(args, input).split("\0").slice(0, -1);
  }

  /** The id that a name stands for, if any. */
  lookUp(name: string): string | undefined {
    return this.ask(["rev-parse", "--quiet", "--verify", "--end-of-options", name])?.match(
      /^[0-9a-f]+$/,
    )?.[0];
  }

  isAncestor(ancestor: string, descendant: string): boolean {
    return (
      ancestor === descendant ||
      this.attempt(["merge-base", "--is-ancestor", ancestor, descendant]).status === 0
    );
  }
}

function placeOf({ root, env, variables }: Git): { cwd: string; env: Environment } {
  return { cwd: root, env: { ...env, ...variables } };
}

export interface RunningGit {
  child: ChildProcessWithoutNullStreams;
  /** Fails with what Git said, unless it exits 0. */
  finished(): Promise<void>;
}

/** `outlivesCaller` is for a Git that holds a lock file, which only that Git would ever remove. */
export function startGit(git: Git, args: readonly string[], { outlivesCaller = false } = {}): RunningGit {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const child = spawn("git", [...git.flags, ...args], { ...placeOf(git), detached: outlivesCaller });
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

/** Adds settings through variables, which unlike `-c` may hold a password, or a name with "=". */
export function withHiddenSettings<Some extends Git>(
  git: Some,
  settings: readonly (readonly [name: string, value: string])[],
): Some {
  const first = Number(placeOf(git).env.GIT_CONFIG_COUNT ?? 0);
  const variables = settings.flatMap(([name, value], at) => [
    [`GIT_CONFIG_KEY_${first + at}`, name],
    [`GIT_CONFIG_VALUE_${first + at}`, value],
  ]);
  return git.with({
    env: { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: `${first + settings.length}` },
  });
}

export function gitFailure(args: readonly string[], said: string): SkeinError {
  const kind = /\.lock': File exists/.test(said) ? "busy" : "git";
  return new SkeinError(kind, `git ${args[0]} failed: ${plainLine(said, 400)}`);
}
