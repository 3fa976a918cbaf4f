import type { IncomingMessage, ServerResponse } from "node:http";
import { encodeValue } from "../../objects-format/cbor.ts";
import { type ErrorKind, EXIT_CODES, SkeinError } from "../base/errors.ts";
import { CBOR_TYPE } from "../operation/hub/address.ts";
import { errorResult, toJson } from "../operation/json.ts";
import { HttpRefusal } from "./route.ts";

const STATUS_BY_KIND: Partial<Record<ErrorKind, number>> = {
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  missing_object: 424,
  busy: 503,
  io: 503,
  unreachable: 502,
  internal: 500,
  damaged: 500,
};

export function statusOf(error: SkeinError): number {
  if (error instanceof HttpRefusal) return error.status;
  return STATUS_BY_KIND[error.kind] ?? (EXIT_CODES[error.kind] === EXIT_CODES.usage ? 400 : 409);
}

/** JSON, or CBOR for Skein's own client, which keeps links and names as the operation gave them. */
export function answer(
  request: IncomingMessage,
  response: ServerResponse,
  status: number,
  result: unknown,
): void {
  const isCbor = request.headers.accept === CBOR_TYPE;
  const body = isCbor ? encodeValue(result ?? null) : toJson(result ?? null);
  response.writeHead(status, {
    "content-type": isCbor ? CBOR_TYPE : "application/json",
    "content-length": Buffer.byteLength(body),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  });
  response.end(body);
}

export function answerError(request: IncomingMessage, response: ServerResponse, error: SkeinError): void {
  if (response.headersSent) return void response.destroy();
  const status = statusOf(error);
  if (status === 401) response.setHeader("www-authenticate", "Bearer");
  if (status === 429 || status === 503) response.setHeader("retry-after", "1");
  // What is left of a refused request is not worth reading.
  if (!request.complete && (status === 408 || !(Number(request.headers["content-length"]) <= 64 * 1024)))
    response.setHeader("connection", "close");
  answer(request, response, status, errorResult(publicError(error)));
}

/** The hub's own troubles name its paths and its database, so they go to its log alone. */
export function publicError(error: SkeinError): SkeinError {
  const status = statusOf(error);
  return status < 500 || status === 502
    ? error
    : new SkeinError(error.kind, "the hub failed; its log says why");
}
