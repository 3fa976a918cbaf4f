import type { IncomingMessage } from "node:http";
import { decodeUntrusted } from "../../../objects-format/record.ts";
import { type ErrorKind, EXIT_CODES, SkeinError } from "../../base/errors.ts";
import { plainLine } from "../../base/text.ts";
import { formatDuration, formatSize } from "../../base/units.ts";
import type { Chunks } from "../../store/objects/object-store.ts";
import { CBOR_TYPE, CONFIRMED_HEADER, SESSION_HEADER } from "./address.ts";

const LARGEST_ANSWER = 64 * 1024 * 1024;

/** Who calls which hub. */
export interface HubLine {
  hub: string;
  token?: string | undefined;
  session?: string | undefined;
  isConfirmed?: boolean | undefined;
  /** How long the hub may stay silent. */
  timeoutMs: number;
}

/** Posts a JSON request and reads the result. On node:http, because hooks come this way and undici loads slowly. */
export async function ask<Result>(line: HubLine, path: string, request: object): Promise<Result> {
  const deadline = AbortSignal.timeout(line.timeoutMs);
  return (await readAnswer(line, await post(line, path, JSON.stringify(request), deadline))) as Result;
}

/** Resolves once the hub has accepted the request. A redirect is an error: the token goes nowhere else. */
export async function post(
  line: HubLine,
  path: string,
  body: string | Chunks,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  const { hub, token, session, timeoutMs: timeout } = line;
  if (token !== undefined && !/^[!-~]+$/.test(token))
    throw new SkeinError("unauthorized", "the hub token holds a character that no token has");
  const headers = {
    accept: CBOR_TYPE,
    "content-type": typeof body === "string" ? "application/json" : "application/octet-stream",
    ...(token && { authorization: `Bearer ${token}` }),
    ...(session && { [SESSION_HEADER]: session }),
    ...(line.isConfirmed && { [CONFIRMED_HEADER]: "1" }),
  };
  const http = process.getBuiltinModule(hub.startsWith("https:") ? "node:https" : "node:http") as Http;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = http.request(hub + path, { method: "POST", headers, timeout, signal }, resolve);
    request.on("timeout", () => request.destroy(new Error(SILENT)));
    request.on("error", (error) => reject(unreachable(line, error)));
    if (typeof body === "string") request.end(body);
    else process.getBuiltinModule("node:stream").pipeline(body, request, (error) => error && reject(error));
  }).catch((error) => Promise.reject(unreachable(line, error)));
  if (response.statusCode === 200) return response;
  throw refusalIn(line, response.statusCode!, await readAnswer(line, response).catch(() => undefined));
}

type Http = typeof import("node:http");
const SILENT = "silent";

export async function readAnswer(line: HubLine, response: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bodyOf(line, response)) {
    size += chunk.length;
    if (size > LARGEST_ANSWER)
      throw new SkeinError("limit", `the hub's answer is over ${formatSize(LARGEST_ANSWER)}`);
    chunks.push(chunk);
  }
  if (response.headers["content-type"] === CBOR_TYPE) return decodeUntrusted(Buffer.concat(chunks));
  throw new SkeinError("unreachable", `what answers at ${line.hub} is not a Skein hub`);
}

export async function* bodyOf(line: HubLine, response: IncomingMessage): AsyncGenerator<Buffer> {
  try {
    yield* response;
  } catch (error) {
    throw unreachable(line, error as Error);
  }
}

function unreachable({ hub, timeoutMs }: HubLine, cause: Error & { code?: string }): SkeinError {
  if (cause instanceof SkeinError) return cause;
  const isSilent = cause.message === SILENT || cause.name === "AbortError";
  const reason = isSilent ? `no answer in ${formatDuration(timeoutMs)}` : cause.message || cause.code;
  return new SkeinError("unreachable", `cannot reach the hub at ${hub}: ${plainLine(reason ?? "")}`, {
    hint: "try again once it is up",
    cause,
  });
}

/** The hub's words reach terminals and agents, so only a known kind and two bounded lines pass. */
function refusalIn({ hub }: HubLine, status: number, answer: unknown): SkeinError {
  const { ok, error, errorKind, hint, ...details } = Object(answer) as Record<string, unknown>;
  if (typeof error !== "string" || !Object.hasOwn(EXIT_CODES, String(errorKind))) {
    const hint =
      status >= 300 && status < 400 ? "Skein follows no redirect: use the hub's own URL" : undefined;
    return new SkeinError("unreachable", `${hub} answered with status ${status}, and not as a Skein hub`, {
      hint,
      details: { status },
    });
  }
  return new SkeinError(errorKind as ErrorKind, plainLine(error, 1000), {
    hint: typeof hint === "string" ? plainLine(hint, 400) : undefined,
    details,
  });
}
