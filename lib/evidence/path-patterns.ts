import { array, type GenericSchema, maxLength, pipe, regex, string } from "valibot";
import { globToRegExp } from "../base/glob.ts";

export const PATH_PATTERNS: GenericSchema<string[]> = pipe(
  array(
    pipe(
      string(),
      maxLength(512),
      regex(
        /^(?![!\s])(?!(.*\/)?\.\.(\/|$))[^\\]*[^\\\s]$/,
        "expected a pattern from the root, such as docs/**",
      ),
    ),
  ),
  maxLength(256),
);

/** Patterns start at the root, and one that matches a directory matches all below it. */
export function matchesAny(patterns: readonly string[]): (path: string) => boolean {
  const expressions = patterns
    .map((pattern) => pattern.replace(/^\.?\/+|\/+$/g, ""))
    .flatMap((pattern) => (pattern === "." || pattern === "" ? ["**"] : [pattern, `${pattern}/**`]))
    .map((pattern) => globToRegExp(pattern, true));
  return (path) => expressions.some((expression) => expression.test(path));
}
