import { createHash } from "node:crypto";
import { SkeinError } from "../base/errors.ts";
import { displayPath, plainLine } from "../base/text.ts";
import { SECOND } from "../base/units.ts";
import type { GitCheckout, GitId } from "../source/git-checkout.ts";
import type { Content } from "./proposed-edit.ts";

// A filter may fetch from a server; a hook cannot wait for that.
const GIT_TIMEOUT_MS = 2 * SECOND;

/** By two commits' ids, which settle the answer, so a daemon need not ask for each edit. */
const commonBases = new Map<string, GitId>();

/** What a hook asks of Git about one checkout, each question once. */
export class GitVersions {
  readonly #git: GitCheckout;
  readonly #answers = new Map<string, unknown>();

  constructor(git: GitCheckout) {
    this.#git = git;
  }

  head(): GitId | undefined {
    return this.#once("head", () => this.#git.head());
  }

  /** Undefined if the histories are unrelated. */
  commonBase(other: string | undefined): GitId | undefined {
    const head = this.head();
    if (!head || !other || head === other) return head && other;
    const commits = `${head} ${other}`;
    if (commonBases.has(commits)) return commonBases.get(commits);
    return this.#once(`base ${other}`, () => {
      const { status, stdout } = this.#git.attempt(["merge-base", head, other], undefined, GIT_TIMEOUT_MS);
      if (status !== 0) return undefined;
      const base = stdout.toString().trim();
      if (/^[0-9a-f]+$/.test(other)) commonBases.set(commits, base);
      return base;
    });
  }

  /** The file as checking `commit` out would write it: line endings converted, filters applied. */
  content(commit: GitId, path: string): Content {
    return this.#once(`content ${commit} ${path}`, () => {
      const name = `${commit}:${path}`;
      const { status, stdout, stderr } = this.#git.attempt(
        ["cat-file", "--filters", name],
        undefined,
        GIT_TIMEOUT_MS,
      );
      // A file in a commit is tracked, which saves asking whether it is ignored.
      if (status === 0) this.#answers.set(`ignores ${path}`, false);
      if (status === 0) return stdout;
      if (this.#git.attempt(["cat-file", "-e", name], undefined, GIT_TIMEOUT_MS).status !== 0) return null;
      throw new SkeinError("git", `Git cannot convert ${displayPath(path)}: ${plainLine(stderr)}`);
    });
  }

  /** Whether the path is untracked and ignored. */
  ignores(path: string): boolean {
    return this.#once(`ignores ${path}`, () => {
      const args = ["--no-literal-pathspecs", "check-ignore", "--quiet", `./${path}`];
      return this.#git.attempt(args, undefined, GIT_TIMEOUT_MS).status === 0;
    });
  }

  /** Whether Git turns CRLF into LF when it commits this path. */
  normalizesLineEndings(path: string): boolean {
    return this.#once(`eol ${path}`, () => {
      const { stdout } = this.#git.attempt(
        ["hash-object", "--stdin", `--path=${path}`],
        "x\r\n",
        GIT_TIMEOUT_MS,
      );
      const id = stdout.toString().trim();
      return (
        id ===
        createHash(id.length === 40 ? "sha1" : "sha256")
          .update("blob 2\0x\n")
          .digest("hex")
      );
    });
  }

  #once<Answer>(question: string, ask: () => Answer): Answer {
    if (!this.#answers.has(question)) this.#answers.set(question, ask());
    return this.#answers.get(question) as Answer;
  }
}
