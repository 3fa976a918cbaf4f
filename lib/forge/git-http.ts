import * as fs from "node:fs";
import { SkeinError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";
import type { GitId } from "../source/git-checkout.ts";
import { type BareRepository, withDisposableRepository } from "./bare-repository.ts";
import { GitClient, type HttpRemote } from "./git-client.ts";

export interface Fetched {
  /** A commit, or an annotated tag. Everything that it reaches is in the repository. */
  id: GitId;
  /** The full name that was asked for, or the id. */
  ref: string;
}

/** Fetches a branch, tag, full ref name, commit id or `HEAD` with its history, for as long as `use` runs. */
export function withFetched<Result>(
  remote: HttpRemote,
  name: string,
  use: (repository: BareRepository, fetched: Fetched) => Promise<Result>,
): Promise<Result> {
  const fetcher = new HttpFetcher(remote);
  return withDisposableRepository(remote.env, async (repository) =>
    use(repository, await fetcher.fetch(repository, name)),
  );
}

/** Fetches from a remote as it was when first asked. No hook, setting or credential helper runs. */
export class HttpFetcher {
  readonly #client: GitClient;
  #refs: Map<string, { oid: GitId; target?: string }> | undefined;

  constructor(remote: HttpRemote) {
    this.#client = new GitClient(remote);
  }

  /** What a name stands for, by Git's rules. `HEAD` comes back as the default branch. */
  async find(name: string): Promise<Fetched | undefined> {
    const { listServerRefs } = await import("isomorphic-git");
    const client = this.#client;
    if (!this.#refs) {
      const options = { http: client, url: client.url, protocolVersion: 1, symrefs: true } as const;
      const listed = await listServerRefs(options).catch((error) => Promise.reject(client.failure(error)));
      this.#refs = new Map(listed.map((each) => [each.ref, each]));
    }
    if (/^[0-9a-f]{40}$/.test(name)) return { id: name, ref: name };
    for (const ref of ["", "refs/", "refs/tags/", "refs/heads/"].map((prefix) => prefix + name)) {
      const found = this.#refs.get(ref);
      if (found) return { id: found.oid, ref: found.target ?? ref };
    }
    return undefined;
  }

  /** `have` is a commit whose whole history the repository holds, which is then not sent again. */
  async fetch(repository: BareRepository, name: string, have?: GitId): Promise<Fetched> {
    const { url } = this.#client;
    const found = await this.find(name);
    if (!found) throw new SkeinError("not_found", `${url} has no branch, tag or ref ${quoted(name)}`);
    const walk = ["rev-list", "--quiet", "--objects", found.id, ...(have ? [`^${have}`] : []), "--"];
    if (repository.attempt(walk).status === 0) return found;

    const pack = await this.#download(repository, found.id, have);
    // isomorphic-git reports success for an unknown id, and for a transfer that was cut short.
    if (!pack) throw new SkeinError("not_found", `${url} did not send ${quoted(name)}`);
    if (
      repository.attempt(["index-pack", "--stdin"], pack).status !== 0 ||
      repository.attempt(walk).status !== 0
    )
      throw new SkeinError("io", `what ${url} sent for ${quoted(name)} is damaged or incomplete`);
    return found;
  }

  async #download(repository: BareRepository, id: GitId, have?: GitId): Promise<Uint8Array | undefined> {
    const git = await import("isomorphic-git");
    // It writes refs before their objects have arrived, so it gets a directory of its own.
    const gitdir = fs.mkdtempSync(`${repository.gitDirectory}/transfer-`);
    let pack: Uint8Array | undefined;
    // The fetch is stopped once it has the pack: Git indexes that many times faster, and checks it.
    const writeFile = async (path: string, data: Uint8Array): Promise<void> => {
      if (!path.endsWith(".pack")) return fs.promises.writeFile(path, data);
      pack = data;
      throw new Error("the pack has arrived");
    };
    try {
      if (have) {
        const object = repository.bytes(["cat-file", "commit", have]);
        await git.writeObject({ fs, gitdir, type: "commit", format: "content", object });
      }
      await git.fetch({
        fs: { promises: { ...fs.promises, writeFile } },
        http: this.#client,
        gitdir,
        url: this.#client.url,
        ref: have ?? "none",
        remoteRef: id,
        singleBranch: true,
      });
    } catch (error) {
      if (!pack) throw this.#client.failure(error);
    } finally {
      fs.rmSync(gitdir, { recursive: true, force: true });
    }
    return pack;
  }
}
