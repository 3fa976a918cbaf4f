import { crc32 } from "node:zlib";
import { asBuffer } from "../../../base/bytes.ts";

// A checksum's top bit tells its kind: set for a CRC, and clear for a remainder.
const CRC_MARK = 2 ** 31;
const PRIME = 2147483579n;

/** Once a process has divided this much, loading zlib is the cheaper way. */
let divisibleBytes = 128 * 1024;

/**
 * The bytes, after a byte of 1, as one number modulo a prime. It spares a hook loading zlib, a tenth of its
 * time, and unlike a loop it runs at full speed in a process that has only just started.
 */
function remainder(bytes: Uint8Array): number {
  divisibleBytes -= bytes.length;
  return Number(BigInt(`0x1${asBuffer(bytes).toString("hex")}`) % PRIME);
}

function markedCrc(bytes: Uint8Array): number {
  return (crc32(bytes) % CRC_MARK) + CRC_MARK;
}

/** Whoever uses `state/` has zlib loaded anyway. */
export function checksumOf(bytes: Uint8Array, tableDirectory: string): number {
  return tableDirectory.endsWith("/live") && bytes.length <= divisibleBytes
    ? remainder(bytes)
    : markedCrc(bytes);
}

export function hasChecksum(bytes: Uint8Array, checksum: number): boolean {
  return checksum === (checksum >= CRC_MARK ? markedCrc(bytes) : remainder(bytes));
}
