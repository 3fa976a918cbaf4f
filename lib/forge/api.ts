import { array, type GenericSchema, number, pipe, regex, string, transform } from "valibot";
import { isKind, SkeinError } from "../base/errors.ts";
import { formatDuration, MINUTE, SECOND } from "../base/units.ts";
import { validate } from "../operation/request.ts";
import { type Access, type HttpReply, type HttpRequest, httpUrl, Transport } from "./transport.ts";

type Schema<Value> = GenericSchema<unknown, Value>;
type Query = Record<string, string | undefined>;

// A page of a hundred comments of the greatest length fits.
const MAX_REPLY_BYTES = 128 * 1024 * 1024;
const MAX_PAGES = 100;
const TIMEOUT_MS = MINUTE;
const MAX_ATTEMPTS = 3;
const MAX_WAIT_MS = 90 * SECOND;
const RETRY_MS = 250;

/** Ids from a forge become arguments of `git`. */
export const COMMIT_ID: GenericSchema<string> = pipe(string(), regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/));

/** In milliseconds since 1970, by the forge's clock. */
export const TIME: Schema<number> = pipe(string(), transform(Date.parse), number());

/** A JSON API with the paging and rate limits that GitHub and GitLab share. */
export class JsonApi {
  readonly #base: string;
  readonly #transport: Transport;
  readonly #headers: Record<string, string>;
  readonly #signal: AbortSignal | undefined;

  constructor(baseUrl: string, access: Access, headers: Record<string, string> = {}) {
    const url = httpUrl(baseUrl, "the API's address");
    this.#base = url.origin + url.pathname.replace(/\/+$/, "");
    this.#transport = new Transport(url, access);
    this.#signal = access.signal;
    this.#headers = {
      accept: "application/json",
      ...headers,
      ...(access.token && { authorization: `Bearer ${access.token}` }),
    };
  }

  async get<Value>(path: string, schema: Schema<Value>): Promise<Value> {
    return this.#parse(await this.#call("GET", path), path, schema);
  }

  /** Every item of every page. `itemsOf` is for a page that is not a bare array. */
  async list<Item>(
    path: string,
    query: Query,
    item: Schema<Item>,
    itemsOf: (items: Schema<Item[]>) => Schema<Item[]> = (items) => items,
  ): Promise<Item[]> {
    const items: Item[] = [];
    for await (const page of this.#pages(path, query, itemsOf(array(item)))) items.push(...page);
    return items;
  }

  /** Reads no further than the page that holds item number `most`. */
  async first<Item>(most: number, path: string, query: Query, item: Schema<Item>): Promise<Item[]> {
    const items: Item[] = [];
    for await (const page of this.#pages(path, query, array(item))) if (items.push(...page) >= most) break;
    return items.slice(0, most);
  }

  async *#pages<Page>(path: string, query: Query, schema: Schema<Page>): AsyncGenerator<Page> {
    const given = Object.entries({ per_page: "100", ...query }).filter(([, value]) => value !== undefined);
    for (let page = 1; page <= MAX_PAGES; page++) {
      // The link says only whether more follows: behind a proxy it often names another host.
      const search = new URLSearchParams([...given, ["page", String(page)]]);
      const reply = await this.#call("GET", `${path}?${search}`);
      yield this.#parse(reply, path, schema);
      if (!/\brel="next"/.test(reply.header("link") ?? "") && !reply.header("x-next-page")) return;
    }
    throw new SkeinError("limit", `${this.#base}${path} has more than ${MAX_PAGES} pages`);
  }

  async write<Value>(
    method: "POST" | "PUT" | "PATCH",
    path: string,
    body: object,
    schema: Schema<Value>,
  ): Promise<Value> {
    const reply = await this.#call(method, path, JSON.stringify(body));
    try {
      return this.#parse(reply, path, schema);
    } catch (error) {
      throw new SkeinError("pending", (error as Error).message);
    }
  }

  /** Repeats a read that failed, and anything that a rate limit turned away, since that had no effect. */
  async #call(method: HttpRequest["method"], path: string, body?: string): Promise<HttpReply> {
    const isWrite = method !== "GET";
    const headers = { ...this.#headers, ...(body && { "content-type": "application/json" }) };
    const request = { method, headers, body, maxBytes: MAX_REPLY_BYTES, timeoutMs: TIMEOUT_MS };
    for (let attempt = 1; ; attempt++) {
      const mayRepeat = attempt < MAX_ATTEMPTS;
      const reply = await this.#follow({ ...request, url: new URL(this.#base + path) }).catch((error) => {
        if (isWrite || !mayRepeat || !isKind(error, "io")) throw error;
      });
      if (reply && reply.status >= 200 && reply.status < 300) return reply;
      const waitMs = reply && rateLimitWait(reply);
      if (waitMs !== undefined && (waitMs > MAX_WAIT_MS || !mayRepeat)) {
        throw new SkeinError("limit", `${this.#transport.origin} is limiting this token's requests`, {
          hint: `try again in ${formatDuration(waitMs)}`,
          details: { retryAfterMs: waitMs },
        });
      }
      if (reply && waitMs === undefined && (isWrite || !mayRepeat || reply.status < 500))
        throw this.#refusal(method, path, reply);
      const timers = process.getBuiltinModule("node:timers/promises");
      await timers.setTimeout(waitMs ?? RETRY_MS * attempt, undefined, { signal: this.#signal });
    }
  }

  /** A repository that was renamed answers with one redirect. */
  async #follow(request: HttpRequest): Promise<HttpReply> {
    const isWrite = request.method !== "GET";
    const reply = await this.#transport.send(request, { isWrite });
    const url = isWrite && reply.status < 307 ? undefined : this.#transport.redirect(request.url, reply);
    return url ? this.#transport.send({ ...request, url }, { isWrite }) : reply;
  }

  #refusal(method: string, path: string, { status, body }: HttpReply): SkeinError {
    const said = this.#transport.theirText(explanationIn(body));
    const kind = status === 404 ? "not_found" : method !== "GET" && status >= 500 ? "pending" : "io";
    return new SkeinError(
      kind,
      `${method} ${this.#base}${path.split("?")[0]} got HTTP ${status}${said && `: ${said}`}`,
      {
        hint: [401, 403, 404].includes(status)
          ? "check the project's name, and what the token may do"
          : undefined,
        details: { httpStatus: status },
      },
    );
  }

  #parse<Value>({ body }: HttpReply, path: string, schema: Schema<Value>): Value {
    try {
      return validate(schema, JSON.parse(body.toString()), "it");
    } catch (error) {
      const cause = error instanceof SyntaxError ? "it is not JSON" : (error as Error).message;
      throw new SkeinError(
        "io",
        `cannot use the answer from ${this.#base}${path}: ${this.#transport.theirText(cause)}`,
        { hint: "check --api-url and --forge" },
      );
    }
  }
}

/** For a `catch`: nothing, where the answer was "not found". */
export function unlessNotFound(error: unknown): undefined {
  if (!isKind(error, "not_found")) throw error;
}

export function rateLimitWait({ status, header, body }: HttpReply): number | undefined {
  if (status !== 429 && status !== 403) return undefined;
  const limit = (name: string): string | undefined =>
    header(`x-ratelimit-${name}`) ?? header(`ratelimit-${name}`);
  const seconds = Number(header("retry-after"));
  if (seconds >= 0) return seconds * SECOND;
  // The server's own clock, since this machine's may differ.
  const untilReset = Number(limit("reset")) * SECOND - (Date.parse(header("date") ?? "") || Date.now());
  if (limit("remaining") === "0" && !Number.isNaN(untilReset)) return Math.max(SECOND, untilReset);
  return status === 429 || /rate limit/i.test(explanationIn(body)) ? MINUTE : undefined;
}

function explanationIn(body: Buffer): string {
  try {
    const { message, error, errors } = JSON.parse(body.toString());
    const parts = [message, error, errors].flat().map((part) => part?.message ?? part);
    return parts
      .filter(Boolean)
      .map((part) => (typeof part === "string" ? part : JSON.stringify(part)))
      .join(": ");
  } catch {
    return "";
  }
}
