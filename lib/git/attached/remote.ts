import { mkdirSync } from "node:fs";
import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import { BareRepository } from "../../forge/bare-repository.ts";
import { gitPlaceOf, placeOfRemote } from "../../forge/connect.ts";
import type { HttpRemote } from "../../forge/git-client.ts";
import { HttpFetcher } from "../../forge/git-http.ts";
import { pushOverHttp } from "../../forge/git-push.ts";
import { readToken } from "../../forge/token.ts";
import type { OperationContext } from "../../operation/operation.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { clearGitLocks, removeMirror, withMirror } from "../../store/gc/mirrors.ts";
import { BRANCHES } from "../../store/refs.ts";
import type { LocalStore } from "../../store/store.ts";
import { GitRepository } from "../repository.ts";
import type { Attachment } from "./attachment.ts";
import { type RemoteBranches, type RemoteLink, UserGit } from "./user-git.ts";

export interface Remote extends Pick<RemoteLink, "list" | "push"> {
  /** The user's repository, with what has been fetched. It writes only to the mirror. */
  git: GitRepository;
  /** Makes sure of these commits. */
  fetch(...commits: (GitId | undefined)[]): Promise<void>;
  pushLargeFiles(commit: GitId): void;
}

export function urlOfRemote(git: GitRepository, remote: string): string {
  const { status, stdout } = git.attempt(["remote", "get-url", "--push", "--", remote]);
  if (status !== 0)
    throw new SkeinError("not_found", `the Git repository has no remote ${quoted(remote)}`, {
      hint: "add it with `git remote add`",
    });
  return stdout.toString().trim();
}

/**
 * The user's repository gains no object or ref: what is fetched and committed goes to a mirror. That is not synced,
 * and may hold what a hook refused to let out, so it is dropped on any failure.
 */
export function withRemote<Result>(
  context: OperationContext,
  attachment: Pick<Attachment, "name" | "remote" | "forge" | "token"> & { target?: string | undefined },
  use: (remote: Remote) => Promise<Result>,
): Promise<Result> {
  const { store, env } = context;
  const own = GitRepository.of(context);
  const url = urlOfRemote(own, attachment.remote);
  return withMirror(store, mirrorKeyOf(attachment), async (mirror) => {
    const objects = `${mirror}/objects`;
    try {
      mkdirSync(`${objects}/pack`, { recursive: true });
      const git = own.writingTo(objects).with({ settings: ["core.fsync=none", "core.looseCompression=0"] });
      const user = new UserGit(own, attachment.remote, url, objects);
      const http = own.hash === "sha1" && withToken(attachment, url, env);
      let link: RemoteLink = user;
      if (http) {
        clearGitLocks(mirror);
        const bare = new BareRepository(mirror, env).create();
        // A commit that the remote has too spares fetching the history behind it.
        const tracked = [attachment.target ?? "HEAD", "main", "master"].map(
          (name) => `refs/remotes/${attachment.remote}/${name}`,
        );
        link = overHttp(http, bare, bare.borrowFrom(own, [...tracked, "HEAD"]));
      }
      return await use({
        git,
        list: (branches) => link.list(branches),
        push: (push, skipsHook) => link.push(push, skipsHook),
        pushLargeFiles: (commit) => user.pushLargeFiles(commit),
        async fetch(...commits) {
          const wanted = [...new Set(commits)].filter((id) => id !== undefined);
          if (!git.hasWhole(wanted)) await link.fetch(wanted);
        },
      });
    } catch (error) {
      await removeMirror(store, mirror);
      throw error;
    }
  });
}

export function forgetRemote(store: LocalStore, attachment: Attachment): Promise<void> {
  return withMirror(store, mirrorKeyOf(attachment), (mirror) => removeMirror(store, mirror));
}

function mirrorKeyOf({ name }: Pick<Attachment, "name">): string {
  return `attachment ${name}`;
}

/** Undefined unless the remote is still on the HTTP server that the token was given for. */
function withToken(
  { token: source, forge }: Pick<Attachment, "forge" | "token">,
  url: string,
  env: OperationContext["env"],
): HttpRemote | undefined {
  const place = /^https?:/.test(url) ? placeOfRemote(url) : undefined;
  if (!source || !place || place.origin !== source.origin) return undefined;
  const username = forge && gitPlaceOf(forge).username;
  return { url: place.origin + new URL(url).pathname, username, token: readToken(env, source), env };
}

function overHttp(remote: HttpRemote, repository: BareRepository, have: GitId | undefined): RemoteLink {
  let fetcher = new HttpFetcher(remote);
  return {
    async list(branches) {
      fetcher = new HttpFetcher(remote);
      const tips: RemoteBranches["tips"] = new Map();
      for (const name of branches) {
        const found = await fetcher.find(BRANCHES + name);
        if (found?.ref === BRANCHES + name) tips.set(name, found.id);
      }
      const head = (await fetcher.find("HEAD"))?.ref;
      return { tips, defaultBranch: head?.startsWith(BRANCHES) ? head.slice(BRANCHES.length) : undefined };
    },
    async fetch(commits) {
      for (const commit of commits) await fetcher.fetch(repository, commit, have);
    },
    push: (push) => pushOverHttp(remote, repository, push),
  };
}
