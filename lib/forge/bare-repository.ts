import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type Environment, type RunResult, runProgram } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import { listIfPresent, lstatIfPresent } from "../base/files.ts";
import { plainLine } from "../base/text.ts";
import type { GitId } from "../source/git-checkout.ts";

interface Lender {
  commonDirectory: string;
  attempt(args: readonly string[]): RunResult;
}

/** A Git directory of Skein's own, in which no hook, setting or credential of the user's applies. */
export class BareRepository {
  readonly gitDirectory: string;
  /** Makes any `git` use this repository and nothing of the user's. */
  readonly env: Environment;
  #objectFormat: string | undefined;

  constructor(gitDirectory: string, env: Environment) {
    this.gitDirectory = gitDirectory;
    this.env = {
      PATH: env.PATH,
      HOME: gitDirectory,
      GIT_DIR: gitDirectory,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_NO_REPLACE_OBJECTS: "1",
    };
  }

  create(objectFormat = "sha1"): this {
    this.#objectFormat = objectFormat;
    mkdirSync(this.gitDirectory, { recursive: true });
    this.run(["init", "--quiet", "--bare", "--template=", `--object-format=${objectFormat}`]);
    return this;
  }

  /**
   * Reads, and never writes, the objects of the user's repository too. Returns a commit there whose whole
   * history can be relied on: the first of `names` that exists, and none in a shallow or partial clone.
   */
  borrowFrom(git: Lender, names: readonly string[] = ["HEAD"]): GitId | undefined {
    const objects = `${git.commonDirectory}/objects`;
    const ask = (...args: string[]): string => git.attempt(args).stdout.toString().trim();
    if (ask("rev-parse", "--show-object-format") !== this.#objectFormat) return undefined;
    writeFileSync(`${this.gitDirectory}/objects/info/alternates`, `${objects}\n`);
    const isPartial = listIfPresent(`${objects}/pack`).some((name) => name.endsWith(".promisor"));
    if (isPartial || lstatIfPresent(`${git.commonDirectory}/shallow`)) return undefined;
    for (const name of names) {
      const id = ask("rev-parse", "--quiet", "--verify", "--end-of-options", `${name}^{commit}`);
      if (id) return id;
    }
    return undefined;
  }

  attempt(args: readonly string[], input?: Uint8Array | string): RunResult {
    return runProgram("git", args, { cwd: this.gitDirectory, env: this.env, input });
  }

  run(args: readonly string[], input?: Uint8Array | string): Buffer {
    const { status, stdout, stderr } = this.attempt(args, input);
    if (status !== 0) throw new SkeinError("git", `git ${args[0]} failed: ${plainLine(stderr, 400)}`);
    return stdout;
  }

  text(args: readonly string[], input?: Uint8Array | string): string {
    return this.run(args, input).toString().trimEnd();
  }
}

/** Gives `use` an empty repository in the system's temporary directory, and removes it afterwards. */
export async function withDisposableRepository<Result>(
  env: Environment,
  use: (repository: BareRepository) => Promise<Result>,
): Promise<Result> {
  const directory = mkdtempSync(`${env.TMPDIR || "/tmp"}/skein-git-`);
  try {
    return await use(new BareRepository(directory, env).create());
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
