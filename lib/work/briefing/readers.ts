import { SkeinError } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { quoted } from "../../base/text.ts";
import { KeySpace } from "../../store/state/key-space.ts";

/** By reader: the last event that it has acknowledged, and when it did. */
export const readers = new KeySpace<{ through: number; time: number }>("work/reader");

/**
 * A briefing's progress travels in its tokens, so that reading writes nothing. The check catches a token that
 * was mistyped or is another reader's; it is no secret.
 */
export function sealToken(reader: string, numbers: readonly number[]): string {
  const body = numbers.join("-");
  return `${body}-${sha256(Buffer.from(`${reader} ${body}`)).toString("hex", 0, 3)}`;
}

export function openToken(reader: string, token: string, what: "page" | "delivery"): number[] {
  const numbers = token.split("-").slice(0, -1).map(Number);
  const isWhole = numbers.length === (what === "page" ? 4 : 2) && numbers.every(Number.isSafeInteger);
  if (isWhole && sealToken(reader, numbers) === token) return numbers;
  throw new SkeinError("bad_input", `${quoted(token)} is not a ${what} of this reader's briefing`, {
    hint: "`skein work briefing` begins one; its last page names the delivery",
  });
}
