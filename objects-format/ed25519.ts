/** `ed25519:` and the key's 32 bytes in base64. Each key has one spelling. */
export type PublicKey = string;

/** RFC 8032's check, as some library does it. */
export type Ed25519Verify = (message: Uint8Array, signature: Uint8Array, key: Uint8Array) => boolean;

const PREFIX = "ed25519:";
const SPELLING = /^ed25519:[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$/;
const FIELD_SIZE = 2n ** 255n - 19n;
const GROUP_ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const ORDER_8_Y = 0x05fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826n;
/** Under a key with one of these coordinates, anyone can make a signature. */
const SMALL_ORDER_Y = [0n, 1n, FIELD_SIZE - 1n, ORDER_8_Y, FIELD_SIZE - ORDER_8_Y];

function littleEndian(bytes: Uint8Array): bigint {
  return bytes.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
}

export function encodePublicKey(bytes: Uint8Array): PublicKey {
  return PREFIX + btoa(String.fromCharCode(...bytes));
}

/** Undefined for anything but the one spelling of a key that only its owner can sign with. */
export function decodePublicKey(key: string): Uint8Array | undefined {
  if (!SPELLING.test(key)) return undefined;
  const bytes = Uint8Array.from(atob(key.slice(PREFIX.length)), (letter) => letter.charCodeAt(0));
  const y = BigInt.asUintN(255, littleEndian(bytes));
  return y < FIELD_SIZE && !SMALL_ORDER_Y.includes(y) ? bytes : undefined;
}

/** Refuses a malleated signature (S ≥ L) and a weak key, whatever the library would say. */
export function verifySignature(
  key: PublicKey,
  message: Uint8Array,
  signature: Uint8Array,
  verify: Ed25519Verify,
): boolean {
  const bytes = decodePublicKey(key);
  if (!bytes || signature.length !== 64 || littleEndian(signature.subarray(32)) >= GROUP_ORDER) return false;
  return verify(message, signature, bytes);
}

export interface Signer {
  publicKey: PublicKey;
  sign(message: Uint8Array): Uint8Array;
}
