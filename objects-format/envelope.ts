// DSSE, the Dead Simple Signing Envelope, version 1.
import { concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import {
  decodePublicKey,
  type Ed25519Verify,
  type PublicKey,
  type Signer,
  verifySignature,
} from "./ed25519.ts";
import { FormatError } from "./format-error.ts";

export const MAX_ENVELOPE_BYTES = 1024 * 1024;
export const MAX_SIGNATURES = 8;

export interface Signature {
  /** A hint that nothing signs. Skein puts the public key here. */
  keyid: string;
  sig: Uint8Array;
}

export interface Envelope {
  payloadType: string;
  payload: Uint8Array;
  signatures: Signature[];
}

/** What is signed: the type and the payload, each after its length. */
export function preAuthEncoding({ payloadType, payload }: Omit<Envelope, "signatures">): Uint8Array {
  const type = `${utf8ToBytes(payloadType).length} ${payloadType}`;
  return concatBytes(utf8ToBytes(`DSSEv1 ${type} ${payload.length} `), payload);
}

export function signEnvelope(content: Omit<Envelope, "signatures">, signer: Signer): Envelope {
  return {
    ...content,
    signatures: [{ keyid: signer.publicKey, sig: signer.sign(preAuthEncoding(content)) }],
  };
}

export interface Signatories {
  /** Whose signatures verify. Whether they are trusted is another question. */
  signers: PublicKey[];
  /** A signature names a key under which it does not verify. */
  isAltered: boolean;
}

/** A signature that names no key, as other tools make them, is tried against `candidates`. */
export function verifyEnvelope(
  envelope: Envelope,
  verify: Ed25519Verify,
  candidates: readonly PublicKey[] = [],
): Signatories {
  const message = preAuthEncoding(envelope);
  const signers = new Set<PublicKey>();
  for (const { keyid, sig } of envelope.signatures) {
    const isNamed = decodePublicKey(keyid) !== undefined;
    const signer = (isNamed ? [keyid] : candidates).find((key) => verifySignature(key, message, sig, verify));
    if (signer) signers.add(signer);
    else if (isNamed) return { signers: [], isAltered: true };
  }
  return { signers: [...signers], isAltered: false };
}

/** One line of JSON, the same for equal envelopes. */
export function encodeEnvelope({ payloadType, payload, signatures }: Envelope): string {
  const text = JSON.stringify({
    payloadType,
    payload: toBase64(payload),
    signatures: signatures.map(({ keyid, sig }) => ({ keyid, sig: toBase64(sig) })),
  });
  checkSize(text);
  return text;
}

export function decodeEnvelope(text: string): Envelope {
  checkSize(text);
  const { payloadType, payload, signatures } = parseJsonObject(text, "the envelope");
  if (typeof payloadType !== "string" || !Array.isArray(signatures))
    throw new FormatError("a DSSE envelope needs `payloadType`, `payload` and `signatures`");
  if (signatures.length === 0 || signatures.length > MAX_SIGNATURES)
    throw new FormatError(`an envelope holds 1 to ${MAX_SIGNATURES} signatures`);
  return {
    payloadType,
    payload: fromBase64(payload, "payload"),
    signatures: signatures.map((each) => ({
      keyid: typeof each?.keyid === "string" ? each.keyid : "",
      sig: fromBase64(each?.sig, "sig"),
    })),
  };
}

export function parseJsonObject(json: string | Uint8Array, what: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(
      typeof json === "string" ? json : new TextDecoder("utf-8", { fatal: true }).decode(json),
    );
  } catch {
    throw new FormatError(`${what} is not JSON`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new FormatError(`${what} is not a JSON object`);
  return value as Record<string, unknown>;
}

function checkSize(text: string): void {
  if (text.length > MAX_ENVELOPE_BYTES) throw new FormatError("an envelope holds at most 1 MiB");
}

function toBase64(bytes: Uint8Array): string {
  return btoa(bytes.reduce((text, byte) => text + String.fromCharCode(byte), ""));
}

/** DSSE allows both alphabets. */
function fromBase64(text: unknown, field: string): Uint8Array {
  let letters: string;
  try {
    letters = atob((text as string).replaceAll("-", "+").replaceAll("_", "/"));
  } catch {
    throw new FormatError(`the envelope's \`${field}\` is not base64`);
  }
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}
