// Ed25519 in plain JavaScript. It verifies about 40 times slower than `node:crypto`.
import nacl from "tweetnacl";
import { type Ed25519Verify, encodePublicKey, type Signer } from "./ed25519.ts";

export const portableEd25519Verify: Ed25519Verify = (message, signature, key) =>
  nacl.sign.detached.verify(message, signature, key);

/** The seed is RFC 8032's private key: 32 random bytes. A given `publicKey` must be that seed's own. */
export function signerFromSeed(
  seed: Uint8Array,
  publicKey: Uint8Array = nacl.sign.keyPair.fromSeed(seed).publicKey,
): Signer {
  const secretKey = Uint8Array.of(...seed, ...publicKey);
  return { publicKey: encodePublicKey(publicKey), sign: (message) => nacl.sign.detached(message, secretKey) };
}
