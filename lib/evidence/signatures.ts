import { verify } from "node:crypto";
import { type Ed25519Verify, type PublicKey, verifySignature } from "../../objects-format/ed25519.ts";
import { asBuffer } from "../base/bytes.ts";
import type { Field } from "../operation/fields.ts";

export const nativeEd25519Verify: Ed25519Verify = (message, signature, key) => {
  const jwk = { kty: "OKP", crv: "Ed25519", x: asBuffer(key).toString("base64url") };
  return verify(null, message, { key: jwk, format: "jwk" }, signature);
};

export function verifyBytes(key: PublicKey, message: Uint8Array, signature: Uint8Array): boolean {
  return verifySignature(key, message, signature, nativeEd25519Verify);
}

/** The option of every command that signs; its value goes to `loadKey`. */
export const KEY_OPTION = {
  type: "string",
  value: "KEY",
  help: "sign with this key: its name, or the path of its file",
} as const satisfies Field;

/** The option of every command that wants a trusted signer; its value goes to `trustedKeys`. */
export const SIGNER_OPTION = {
  type: "string",
  list: true,
  value: "PUBLIC-KEY",
  help: "trust this key, in place of the policy's issuers",
} as const satisfies Field;
