import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type Environment, type RunResult, runProgram } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import { plainLine } from "../base/text.ts";

/** A Git directory of Skein's own, in which no hook, setting or credential of the user's applies. */
export class BareRepository {
  readonly gitDirectory: string;
  /** Makes any `git` use this repository and nothing of the user's. */
  readonly env: Environment;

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

  /** Makes it, or completes one whose making was interrupted. */
  create(objectFormat = "sha1"): this {
    mkdirSync(this.gitDirectory, { recursive: true });
    this.run(["init", "--quiet", "--bare", "--template=", `--object-format=${objectFormat}`]);
    return this;
  }

  /** Reads, and never writes, the objects of another repository too. */
  borrow(objectDirectory: string): void {
    writeFileSync(`${this.gitDirectory}/objects/info/alternates`, `${objectDirectory}\n`);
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
