import { decodeName } from "../../objects-format/name.ts";
import { type Environment, type RunResult, runProgram } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import { plainLine, quoted } from "../base/text.ts";

export interface FoundObject {
  id: string;
  type: string;
  body: Buffer;
}

/** A repository, bare or not, found as Git finds it: `GIT_DIR` and a receiving hook's quarantine in `env` apply. */
export class GitRepository {
  readonly directory: string;
  readonly env: Environment;

  constructor(directory: string, env: Environment) {
    this.directory = directory;
    this.env = env;
  }

  attempt(args: readonly string[], input?: string): RunResult {
    // A replacement ref could put any policy or any files behind an id.
    const env = { ...this.env, GIT_NO_REPLACE_OBJECTS: "1", GIT_GRAFT_FILE: "", GIT_OPTIONAL_LOCKS: "0" };
    return runProgram("git", args, { cwd: this.directory, env, input });
  }

  run(args: readonly string[], input?: string): string {
    return decodeName(this.#output(args, input));
  }

  /** What each name, such as `COMMIT:PATH`, stands for, from one process. */
  read(names: readonly string[]): (FoundObject | undefined)[] {
    const broken = names.find((name) => /[\n\0]/.test(name));
    if (broken) throw new SkeinError("usage", `${quoted(broken)} is not a revision`);
    const output = this.#output(["cat-file", "--batch"], names.map((name) => `${name}\n`).join(""));
    let at = 0;
    return names.map(() => {
      const end = output.indexOf("\n", at);
      const header = /^([0-9a-f]+) (\w+) (\d+)$/.exec(output.toString("latin1", at, end));
      at = end + 1;
      if (!header) return undefined;
      const body = output.subarray(at, at + Number(header[3]));
      at += body.length + 1;
      return { id: header[1]!, type: header[2]!, body };
    });
  }

  /** The full id of each commit. */
  commits(...names: string[]): string[] {
    return this.read(names.map((name) => `${name}^{commit}`)).map((found, at) => {
      if (!found)
        throw new SkeinError("not_found", `there is no commit ${quoted(names[at]!)} in this repository`);
      return found.id;
    });
  }

  #output(args: readonly string[], input: string | undefined): Buffer {
    const { status, stdout, stderr } = this.attempt(args, input);
    if (status !== 0) throw new SkeinError("git", `git ${args[0]} failed: ${plainLine(stderr, 400)}`);
    return stdout;
  }
}
