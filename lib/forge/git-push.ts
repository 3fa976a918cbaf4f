import * as fs from "node:fs";
import { isKind, SkeinError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";
import type { GitId } from "../source/git-checkout.ts";
import type { BareRepository } from "./bare-repository.ts";
import { GitClient, type HttpRemote } from "./git-client.ts";

export interface LeasedPush {
  branch: string;
  /** The remote holds all of its parents. */
  commit: GitId;
  /** Where the branch must be; undefined if it must not exist. */
  expected: GitId | undefined;
}

export function leaseLost(branch: string): SkeinError {
  return new SkeinError(
    "stale",
    `someone else has moved ${quoted(branch)} on the remote; nothing was pushed`,
    {
      hint: "bring their commits in with `skein git refresh`",
    },
  );
}

/** Pushes one commit. Fails as `stale` if the branch is not as expected, and as `pending` if no answer came. */
export async function pushOverHttp(
  remote: HttpRemote,
  repository: BareRepository,
  push: LeasedPush,
): Promise<void> {
  const git = await import("isomorphic-git");
  const client = new GitClient(remote);
  const { branch, commit, expected } = push;
  const gitdir = fs.mkdtempSync(`${repository.gitDirectory}/transfer-`);
  try {
    exportCommit(repository, commit, gitdir);
    await git.push({
      fs,
      http: client,
      gitdir,
      url: client.url,
      ref: commit,
      remoteRef: `refs/heads/${branch}`,
      // The server moves the branch only from the id that was compared here.
      force: true,
      onPrePush: ({ remoteRef }) => remoteRef.oid === (expected ?? "0".repeat(commit.length)),
    });
  } catch (error) {
    if (error instanceof git.Errors.UserCanceledError) throw leaseLost(branch);
    if (error instanceof git.Errors.GitPushError)
      throw new SkeinError(
        "refused",
        `the remote refused the push: ${client.theirText(error.data.prettyDetails)}`,
      );
    const failure = client.failure(error);
    const isAnswered = failure === error && !isKind(error, "pending");
    throw client.hasWritten && !isAnswered ? new SkeinError("pending", failure.message) : failure;
  } finally {
    fs.rmSync(gitdir, { recursive: true, force: true });
  }
}

/** isomorphic-git reads whole packs into memory, so it is given one with just the trees and the new files. */
function exportCommit(repository: BareRepository, commit: GitId, gitdir: string): void {
  const list = (...args: string[]): string[] =>
    repository.lines(["rev-list", "--objects", "--no-object-names", "--no-walk", ...args, "--"]);
  const newest = repository.lines(["rev-parse", `${commit}^@`]).at(-1);
  const objects = [
    ...list("--filter=blob:none", commit, `${commit}^@`),
    ...list(`${commit}^{tree}`, `^${newest}^{tree}`),
  ];
  fs.mkdirSync(`${gitdir}/objects/pack`, { recursive: true });
  repository.lines(["pack-objects", "--quiet", "--window=0", `${gitdir}/objects/pack/pack`], objects);
  // It walks no further than a shallow commit, and leaves out what this ref's commit holds.
  fs.writeFileSync(`${gitdir}/shallow`, `${commit}\n`);
  fs.mkdirSync(`${gitdir}/refs/remotes/origin`, { recursive: true });
  fs.writeFileSync(`${gitdir}/refs/remotes/origin/HEAD`, `${newest}\n`);
}
