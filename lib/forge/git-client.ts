import type { GitHttpRequest, GitHttpResponse, HttpClient } from "isomorphic-git";
import { SkeinError } from "../base/errors.ts";
import { HOUR } from "../base/units.ts";
import { type Access, type HttpReply, httpUrl, Transport } from "./transport.ts";

export interface HttpRemote extends Access {
  /** With no credentials in it. */
  url: string;
  /** Goes with the token. Forges mostly ignore it. */
  username?: string | undefined;
}

// isomorphic-git holds a whole pack in memory.
const MAX_PACK_BYTES = 1024 * 1024 * 1024;
const MAX_REF_LIST_BYTES = 256 * 1024 * 1024;

/** isomorphic-git's transport. It lists the remote's refs once, so each client sees one moment. */
export class GitClient implements HttpClient {
  readonly url: string;
  /** True once a push has been handed to the network. */
  hasWritten = false;
  readonly #transport: Transport;
  readonly #authorization: Record<string, string>;
  readonly #listings = new Map<string, HttpReply>();
  #base: string;

  constructor(remote: HttpRemote) {
    const url = httpUrl(remote.url, "the repository's address");
    const basic = Buffer.from(`${remote.username ?? "x-access-token"}:${remote.token}`).toString("base64");
    this.url = url.origin + url.pathname.replace(/\/+$/, "");
    this.#base = this.url;
    this.#transport = new Transport(url, remote);
    this.#authorization = remote.token ? { authorization: `Basic ${basic}` } : {};
  }

  async request(request: GitHttpRequest): Promise<GitHttpResponse> {
    const path = request.url.slice(this.url.length);
    const headers = { ...request.headers, ...this.#authorization };
    const reply =
      request.method === "POST" ? await this.#post(path, headers, request) : await this.#list(path, headers);
    return {
      url: request.url,
      statusCode: reply.status,
      statusMessage: "",
      headers: { "content-type": reply.header("content-type") ?? "" },
      body: [reply.body] as never,
    };
  }

  /** Turns whatever isomorphic-git threw into an error fit to show. */
  failure(error: unknown): SkeinError {
    if (error instanceof SkeinError) return error;
    const { code, message } = error as { code?: string; message: string };
    const cause = code === "SmartHttpError" ? "it is not a Git repository" : this.theirText(message);
    return new SkeinError("io", `cannot use ${this.url}: ${cause}`);
  }

  theirText(text: string): string {
    return this.#transport.theirText(text);
  }

  async #list(path: string, headers: Record<string, string>): Promise<HttpReply> {
    const known = this.#listings.get(path);
    if (known) return known;
    const get = (url: URL): Promise<HttpReply> =>
      this.#transport.send({ method: "GET", url, headers, maxBytes: MAX_REF_LIST_BYTES, timeoutMs: HOUR });
    const first = new URL(this.#base + path);
    let reply = await get(first);
    // As in Git, only the first request may be redirected, and the rest go where it led.
    const moved = this.#transport.redirect(first, reply);
    if (moved) {
      reply = await get(moved);
      this.#base = moved.origin + moved.pathname.replace(/\/info\/refs$/, "");
    }
    this.#checkStatus(reply, false);
    if (reply.body.subarray(0, 4096).includes("object-format=sha256"))
      throw new SkeinError("unsupported", `${this.url} is a SHA-256 repository`, {
        hint: "clone it with `git`, and work from the clone",
      });
    this.#listings.set(path, reply);
    return reply;
  }

  async #post(path: string, headers: Record<string, string>, { body }: GitHttpRequest): Promise<HttpReply> {
    const chunks: Uint8Array[] = [];
    for await (const chunk of body ?? []) chunks.push(chunk);
    const isWrite = path.endsWith("receive-pack");
    this.hasWritten ||= isWrite;
    const url = new URL(this.#base + path);
    const reply = await this.#transport.send(
      {
        method: "POST",
        url,
        headers,
        body: Buffer.concat(chunks),
        maxBytes: MAX_PACK_BYTES,
        timeoutMs: HOUR,
      },
      { isWrite },
    );
    this.#checkStatus(reply, isWrite);
    return reply;
  }

  #checkStatus({ status }: HttpReply, isWrite: boolean): void {
    if (status === 200) return;
    const hint = this.#authorization.authorization
      ? "check the address, and that the token may use this repository"
      : "check the address; a private repository needs --token-env or --token-file";
    if (status === 404) throw new SkeinError("not_found", `there is no repository at ${this.url}`, { hint });
    if (status === 401 || status === 403)
      throw new SkeinError("io", `${this.url} refused access (HTTP ${status})`, { hint });
    throw new SkeinError(isWrite && status >= 500 ? "pending" : "io", `${this.url} answered HTTP ${status}`);
  }
}
