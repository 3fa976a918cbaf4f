// The in-toto Statement, version 1: a claim about things that are named by digest.
import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Signer } from "./ed25519.ts";
import { type Envelope, parseJsonObject, signEnvelope } from "./envelope.ts";
import { FormatError } from "./format-error.ts";

export const STATEMENT_PAYLOAD_TYPE = "application/vnd.in-toto+json";
const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";

export interface StatementSubject {
  name?: string | undefined;
  /** By algorithm, such as `gitCommit`. */
  digest: Record<string, string>;
}

export interface Statement {
  subject: StatementSubject[];
  predicateType: string;
  predicate: unknown;
}

export function signStatement({ subject, predicateType, predicate }: Statement, signer: Signer): Envelope {
  const payload = utf8ToBytes(JSON.stringify({ _type: STATEMENT_TYPE, subject, predicateType, predicate }));
  return signEnvelope({ payloadType: STATEMENT_PAYLOAD_TYPE, payload }, signer);
}

/** What the envelope claims. It checks no signature. */
export function statementIn({ payloadType, payload }: Envelope): Statement {
  if (payloadType !== STATEMENT_PAYLOAD_TYPE)
    throw new FormatError(`the envelope's payload is not of the type ${STATEMENT_PAYLOAD_TYPE}`);
  const { _type, subject, predicateType, predicate } = parseJsonObject(payload, "the envelope's payload");
  if (_type !== STATEMENT_TYPE || typeof predicateType !== "string")
    throw new FormatError("the envelope's payload is not an in-toto Statement of version 1");
  if (!Array.isArray(subject) || subject.length === 0 || !subject.every(hasDigest))
    throw new FormatError("a statement needs a subject, and each subject a digest");
  return { subject, predicateType, predicate };
}

function hasDigest(subject: { digest?: unknown } | null): boolean {
  const digests = typeof subject?.digest === "object" ? Object.values(subject.digest ?? {}) : [];
  return digests.length > 0 && digests.every((digest) => typeof digest === "string");
}
