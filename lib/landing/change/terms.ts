import { SkeinError } from "../../base/errors.ts";
import { type Criterion, numberCriteria, type Terms } from "../../evidence/contract.ts";
import { PATH_PATTERNS } from "../../evidence/path-patterns.ts";
import type { Fields, Input } from "../../operation/fields.ts";
import { validate } from "../../operation/request.ts";

const MOST_OMISSIONS = 64;
const LONGEST_OMISSION = 1000;

export const TERM_FIELDS = {
  criterion: { type: "string", list: true, value: "TEXT", help: "something that must hold when it is done" },
  constraint: { type: "string", list: true, value: "TEXT", help: "something that it must respect" },
  scope: { type: "string", list: true, value: "PATTERN", help: "it may change only these paths" },
} as const satisfies Fields;

export const OMIT_FIELD = {
  type: "string",
  list: true,
  value: "TEXT",
  help: "declare something left out or unknown, which prevents approval",
} as const;

/** Only the lists that were given. */
export function termsOf(
  { criterion, constraint, scope }: Input<typeof TERM_FIELDS>,
  earlier?: Criterion[],
): Partial<Terms> {
  const texts = criterion.map((text) => ({ text }));
  return {
    ...(criterion.length > 0 && { criteria: numberCriteria(texts, earlier) }),
    ...(constraint.length > 0 && { constraints: constraint }),
    ...(scope.length > 0 && { paths: validate(PATH_PATTERNS, scope, "the scope") }),
  };
}

export function addOmissions(earlier: readonly string[], added: readonly string[]): string[] {
  const all = [...new Set([...earlier, ...added])];
  if (all.some((text) => !text.trim())) throw new SkeinError("bad_input", "an omission cannot be empty");
  if (all.length > MOST_OMISSIONS || all.some((text) => text.length > LONGEST_OMISSION))
    throw new SkeinError(
      "limit",
      `a change has at most ${MOST_OMISSIONS} omissions, of ${LONGEST_OMISSION} characters each`,
    );
  return all;
}
