import { writeFileSync } from "node:fs";
import { type ErrorKind, SkeinError } from "../../base/errors.ts";
import { withHiddenSettings } from "../../base/git.ts";
import { plainLine } from "../../base/text.ts";
import { type LeasedPush, leaseLost } from "../../forge/git-push.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { BRANCHES } from "../../store/refs.ts";
import type { GitRepository } from "../repository.ts";

export interface RemoteBranches {
  defaultBranch: string | undefined;
  /** Of those asked for that exist. */
  tips: Map<string, GitId>;
}

export interface RemoteLink {
  list(branches: readonly string[]): Promise<RemoteBranches>;
  fetch(commits: readonly GitId[]): Promise<void>;
  /** Fails as `stale` if the branch is not as expected, and as `pending` if the outcome is unknown. */
  push(push: LeasedPush, skipsHook: boolean): Promise<void>;
}

/** A remote with no refspec, so that Git moves no tracking ref to a commit that the repository lacks. */
const ALIAS = "skein-attached";
const COPIED_SETTINGS = ["proxy", "proxyauthmethod", "receivepack", "uploadpack", "vcs"];
const NEVER_SENT =
  /Authentication failed|could not read (Username|Password)|Permission denied|error: 40[134]\b/;
const CUT_OFF = /^fatal:|RPC failed|hung up|remote failure/m;

/** Reaches a remote as the user's own `git` does: over SSH, with credential helpers, proxies and hooks. */
export class UserGit implements RemoteLink {
  readonly #git: GitRepository;
  readonly #remote: string;
  readonly #url: string;
  readonly #objects: string;

  /** What is fetched goes to the directory `objects`, where what is pushed is found too. */
  constructor(git: GitRepository, remote: string, url: string, objects: string) {
    const settings = git.settings();
    const copied = COPIED_SETTINGS.map((name) => [name, settings.get(`remote.${remote}.${name}`)]);
    const entries = [["url", url], ["pushurl", url], ...copied].filter(([, value]) => value);
    // The address may hold a password.
    this.#git = withHiddenSettings(
      git.with({ env: { LANGUAGE: "en" } }),
      entries.map(([name, value]) => [`remote.${ALIAS}.${name}`, value!]),
    );
    this.#remote = remote;
    this.#url = url;
    this.#objects = objects;
  }

  async list(branches: readonly string[]): Promise<RemoteBranches> {
    const listing = this.#run([
      "ls-remote",
      "--symref",
      ALIAS,
      "HEAD",
      ...branches.map((name) => BRANCHES + name),
    ]);
    const rows = listing.matchAll(/^([0-9a-f]+)\trefs\/heads\/(.+)$/gm);
    return {
      defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1],
      tips: new Map(Array.from(rows, ([, id, name]) => [name!, id!])),
    };
  }

  async fetch(commits: readonly GitId[]): Promise<void> {
    const quietly = ["--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
    this.#run([
      "fetch",
      "--quiet",
      ...quietly,
      "--no-auto-maintenance",
      "--no-write-commit-graph",
      ALIAS,
      ...commits,
    ]);
  }

  async push({ branch, commit, expected }: LeasedPush, skipsHook: boolean): Promise<void> {
    const ref = BRANCHES + branch;
    const update = `${commit} ${commit} ${ref} ${expected ?? "0".repeat(commit.length)}\n`;
    const isVerified = skipsHook || this.#runHook(update);
    const flags = [
      "--porcelain",
      "--no-follow-tags",
      "--recurse-submodules=no",
      ...(isVerified ? ["--no-verify"] : []),
    ];
    const lease = `--force-with-lease=${ref}:${expected ?? ""}`;
    const { status, stdout, stderr } = this.#reading().attempt([
      "push",
      ...flags,
      lease,
      ALIAS,
      `${commit}:${ref}`,
    ]);
    if (status === 0) return;
    const [, verdict] = /^!\t\S+\t(\[(?:remote )?rejected\].*)/m.exec(stdout.toString()) ?? [];
    if (verdict?.includes("stale info")) throw leaseLost(branch);
    const isStopped = verdict || (stderr.includes("failed to push") && !CUT_OFF.test(stderr + stdout));
    throw this.#failure(
      isStopped ? "refused" : NEVER_SENT.test(stderr) ? "git" : "pending",
      "push",
      `${verdict ?? ""} ${stderr}`,
    );
  }

  /** LFS keeps content outside Git's objects, and the hook that would send it may not run. */
  pushLargeFiles(commit: GitId): void {
    const { status, stderr } = this.#reading().attempt(["lfs", "push", this.#remote, commit]);
    if (status !== 0) throw this.#failure("git", "lfs push", stderr);
  }

  /** Tells the hook the remote's real name, as `git push` here cannot. False for Git 2.39, which cannot do this. */
  #runHook(update: string): boolean {
    const file = `${this.#objects}/../pre-push-input`;
    writeFileSync(file, update);
    const hook = ["--ignore-missing", `--to-stdin=${file}`, "pre-push", "--", this.#remote, this.#url];
    const { status, stderr } = this.#reading().attempt(["hook", "run", ...hook]);
    if (status === 129 && stderr.includes("to-stdin")) return false;
    if (status !== 0) throw this.#failure("refused", "push", `the pre-push hook refused: ${stderr}`);
    return true;
  }

  /** A hook may write objects and point refs at them, so it must write to the repository itself. */
  #reading(): GitRepository {
    const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(this.#objects) };
    return this.#git.with({ env });
  }

  #run(args: string[]): string {
    const { status, stdout, stderr } = this.#git.writingTo(this.#objects).attempt(args);
    if (status !== 0) throw this.#failure("git", args[0]!, stderr);
    return stdout.toString();
  }

  #failure(kind: ErrorKind, verb: string, said: string): SkeinError {
    const text = plainLine(said.replace(/:\/\/[^/\s]*@/g, "://"), 600);
    return new SkeinError(kind, `git ${verb} failed for ${plainLine(this.#remote)}: ${text}`);
  }
}
