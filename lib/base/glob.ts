import { SkeinError } from "./errors.ts";
import { quoted } from "./text.ts";

const WILDCARD = /[*?[\\]/;
const TOKEN = /(?<=^|\/)\*\*(?:\/|$)|\*+|\\.|\[[!^]?\]?[^\]]*\]|./gsu;

/** The part of a pattern before its first wildcard. */
export function literalStart(pattern: string): string {
  return pattern.split(WILDCARD, 1)[0]!;
}

/** A shell pattern. With `bySegment` only `**` crosses a slash; otherwise every wildcard does. */
export function globToRegExp(pattern: string, bySegment: boolean): RegExp {
  const any = bySegment ? "[^/]" : ".";
  const source = pattern.replace(TOKEN, (token, at: number) => {
    if (token === "**/") return bySegment ? "(?:.*/)?" : ".*/";
    if (token === "**" && at + 2 === pattern.length) return ".*";
    if (token[0] === "*") return `${any}*`;
    if (token === "?") return any;
    if (token[0] === "[" && token.length > 2)
      return `[${token
        .slice(1, -1)
        .replace(/^!/, "^")
        .replace(/[[\]\\]/g, "\\$&")}]`;
    return escapeRegExp(token.replace(/^\\(?=.)/s, ""));
  });
  try {
    return new RegExp(`^${source}$`, "su");
  } catch {
    throw new SkeinError("bad_input", `${quoted(pattern)} is not a valid pattern`);
  }
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
