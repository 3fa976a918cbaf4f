import { realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Environment } from "../base/child-process.ts";
import { lstatIfPresent, readIfPresent, unlessMissing } from "../base/files.ts";
import { BY_DIRECTORY, Git } from "../base/git.ts";

/** An id in the user's repository: SHA-1 or SHA-256, in hex. */
export type GitId = string;

const BRANCH_IN_HEAD = /^ref: (refs\/heads\/.+)$/;
const GIT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;

/** A Git worktree of the user's. Skein reads it and, here, never writes it. */
export class GitCheckout extends Git {
  readonly gitDirectory: string;
  readonly commonDirectory: string;

  private constructor(root: string, gitDirectory: string, env: Environment) {
    super(root, env, BY_DIRECTORY, ["--literal-pathspecs"]);
    const common = readIfPresent(`${gitDirectory}/commondir`)?.toString().trim();
    this.gitDirectory = gitDirectory;
    this.commonDirectory = common ? resolve(gitDirectory, common) : gitDirectory;
  }

  /** The worktree whose top is `root`, found without starting Git. */
  static at(root: string, env: Environment): GitCheckout | undefined {
    const dotGit = join(root, ".git");
    const stat = unlessMissing(() => statSync(dotGit, { throwIfNoEntry: false }));
    const target = stat?.isFile()
      ? /^gitdir: (.+)/.exec(readIfPresent(dotGit)!.toString())?.[1]
      : stat && ".git";
    if (!target || !lstatIfPresent(`${resolve(root, target)}/HEAD`)) return undefined;
    return new GitCheckout(root, realpathSync.native(resolve(root, target)), env);
  }

  /** The full name of the branch that it is on, if any. */
  branch(): string | undefined {
    const branch = BRANCH_IN_HEAD.exec(readHead(this))?.[1];
    // Reftable leaves a name here that no branch can have.
    return branch === "refs/heads/.invalid" ? this.ask(["symbolic-ref", "--quiet", "HEAD"]) : branch;
  }

  /** Undefined before the first commit. */
  head(): GitId | undefined {
    const head = readHead(this);
    const branch = BRANCH_IN_HEAD.exec(head)?.[1];
    const id = branch ? readBranch(this.commonDirectory, branch) : head;
    // Reftable, unborn branches and chains of symbolic refs are Git's to read.
    return id && GIT_ID.test(id) ? id : this.lookUp("HEAD");
  }
}

function readHead({ gitDirectory }: GitCheckout): string {
  return readIfPresent(`${gitDirectory}/HEAD`)?.toString().trim() ?? "";
}

function readBranch(commonDirectory: string, branch: string): string | undefined {
  const loose = readIfPresent(`${commonDirectory}/${branch}`);
  if (loose) return loose.toString().trim();
  const packed = readIfPresent(`${commonDirectory}/packed-refs`);
  const end = packed?.indexOf(` ${branch}\n`) ?? -1;
  return end < 0 ? undefined : packed!.toString("latin1", packed!.lastIndexOf("\n", end) + 1, end);
}
