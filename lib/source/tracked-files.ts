import { decodeName, encodeName } from "../../objects-format/name.ts";
import { lstatIfPresent } from "../base/files.ts";
import type { GitCheckout, GitId } from "./git-checkout.ts";
import type { PathFilter } from "./tree-diff.ts";

/** The files that a checkout keeps whatever the ignore rules say. */
export interface TrackedFiles {
  /** Absent if the checkout holds the whole tree. */
  readonly scope?: PathFilter | undefined;
  /** If present, it has to come before questions about a directory or its entries. */
  load?(directory: string): Promise<void>;
  /** Changes whenever any answer below might. */
  stamp(): string;
  has(path: string): boolean;
  hasBelow(directory: string): boolean;
  /** The commit recorded for a submodule at `path`. */
  submodule(path: string): GitId | undefined;
}

export const NOTHING_TRACKED: TrackedFiles = {
  stamp: () => "",
  has: () => false,
  hasBelow: () => false,
  submodule: () => undefined,
};

const TAB = 9;

/** Git's index, listed on first use. */
export class GitIndex implements TrackedFiles {
  readonly #git: GitCheckout;
  readonly #stamp: string;
  /** `MODE ID STAGE\tPATH\0`, in path order. */
  #lines: Buffer | undefined;

  constructor(git: GitCheckout) {
    const stat = lstatIfPresent(`${git.gitDirectory}/index`);
    this.#git = git;
    this.#stamp = stat ? `${stat.ino} ${stat.size} ${stat.ctimeMs}` : "none";
  }

  stamp(): string {
    return this.#stamp;
  }

  has(path: string): boolean {
    return pathOf(this.#firstFrom(path)) === path;
  }

  hasBelow(directory: string): boolean {
    return pathOf(this.#firstFrom(`${directory}/`)).startsWith(`${directory}/`);
  }

  submodule(path: string): GitId | undefined {
    const line = this.#firstFrom(path);
    return pathOf(line) === path && line.startsWith("160000 ") ? line.split(" ")[1] : undefined;
  }

  #firstFrom(path: string): string {
    this.#lines ??= this.#git.bytes(["ls-files", "--stage", "-z"]);
    const [lines, wanted] = [this.#lines, encodeName(path)];
    let low = 0;
    for (let high = lines.length; low < high; ) {
      const end = lines.indexOf(0, (low + high) >>> 1);
      const start = lines.lastIndexOf(0, end - 1) + 1;
      if (lines.compare(wanted, 0, wanted.length, lines.indexOf(TAB, start) + 1, end) < 0) low = end + 1;
      else high = start;
    }
    return low < lines.length ? decodeName(lines.subarray(low, lines.indexOf(0, low))) : "";
  }
}

function pathOf(line: string): string {
  return line.slice(line.indexOf("\t") + 1);
}
