import type { Environment } from "../../base/child-process.ts";
import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import { BareRepository } from "../../forge/bare-repository.ts";
import { HttpFetcher } from "../../forge/git-http.ts";
import { httpUrl } from "../../forge/transport.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { clearGitLocks, withMirror } from "../../store/gc/mirrors.ts";
import { refNameProblem } from "../../store/ref-names.ts";
import type { LocalStore } from "../../store/store.ts";
import { GitRepository } from "../repository.ts";

/** A commit or tag in a repository, and the full name of the ref that it was found by, if any. */
export interface Found {
  git: GitRepository;
  id: GitId;
  ref: string | undefined;
}

export interface Remote {
  url: string;
  /** With one, nothing of the user's Git takes part. Without, Git fetches with the user's own credentials. */
  token: string | undefined;
  env: Environment;
  withTags: boolean;
}

const LAST_FETCHED = "refs/fetched";

/** As Git tells them from paths: `scheme://...`, or a colon before the first slash. */
export function isUrl(text: string): boolean {
  return /^[^/]+:/.test(text);
}

/** Fetches into a mirror in the store's cache, so that the next fetch brings only what is new. */
export function withRemote<Result>(
  store: LocalStore,
  remote: Remote,
  name: string,
  use: (found: Found) => Promise<Result>,
): Promise<Result> {
  const { url, token, env } = remote;
  if (token !== undefined || /^https?:/i.test(url)) httpUrl(url, "the repository's address");
  if (refNameProblem(name))
    throw new SkeinError(
      "usage",
      `from a URL, name a branch, a tag or a full commit id, and not ${quoted(name)}`,
    );
  return withMirror(store, url, async (directory) => {
    clearGitLocks(directory);
    const mirror = new BareRepository(directory, env);
    const found = await (token === undefined ? fetchWithGit : fetchWithToken)(store, mirror, remote, name);
    found.git.run(["update-ref", LAST_FETCHED, found.id]);
    return use(found);
  });
}

async function fetchWithGit(
  store: LocalStore,
  mirror: BareRepository,
  remote: Remote,
  name: string,
): Promise<Found> {
  const { url, env, withTags } = remote;
  const listing = GitRepository.ofStore(store, env).lines(["ls-remote", "--symref", "--", url, name, "HEAD"]);
  const rows = listing.map((line) => line.split("\t") as [value: string, ref: string]);
  const ids = new Map(rows.filter(([value]) => !value.startsWith("ref: ")).map(([id, ref]) => [ref, id]));
  const ref = ["", "refs/", "refs/tags/", "refs/heads/"]
    .map((prefix) => prefix + name)
    .find((each) => ids.has(each));
  const id = ref ? ids.get(ref)! : name;
  if (!/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(id))
    throw new SkeinError("not_found", `${url} has no branch, tag or ref ${quoted(name)}`);

  const hash = id.length === 40 ? "sha1" : "sha256";
  const git = GitRepository.bare(mirror.create(hash).gitDirectory, hash, env);
  const flags = ["--quiet", "--no-tags", "--prune", "--update-shallow", "--no-recurse-submodules"];
  const wanted = [`+${ref ?? id}:${LAST_FETCHED}`, ...(withTags ? ["+refs/tags/*:refs/tags/*"] : [])];
  // Git may tidy the mirror, but only while it is locked.
  const settings = ["core.hooksPath=/dev/null", "gc.autoDetach=false", "maintenance.autoDetach=false"];
  git.with({ settings }).run(["fetch", ...flags, "--", url, ...wanted]);
  const target = rows
    .find(([value, each]) => each === ref && value.startsWith("ref: "))?.[0]
    .slice("ref: ".length);
  return { git, id: git.resolve(LAST_FETCHED, "object"), ref: target ?? ref };
}

async function fetchWithToken(
  _: LocalStore,
  mirror: BareRepository,
  remote: Remote,
  name: string,
): Promise<Found> {
  if (remote.withTags)
    throw new SkeinError("usage", "--tags does not go with a token", { hint: "import each tag by its name" });
  const git = GitRepository.bare(mirror.create().gitDirectory, "sha1", mirror.env);
  const { id, ref } = await new HttpFetcher(remote).fetch(
    mirror,
    name,
    git.lookUp(`${LAST_FETCHED}^{commit}`),
  );
  return { git, id, ref: ref === id ? undefined : ref };
}
