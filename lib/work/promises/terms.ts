import { Link } from "../../../objects-format/cbor.ts";
import { SkeinError } from "../../base/errors.ts";
import { redact } from "../../base/redact.ts";
import { quoted } from "../../base/text.ts";
import { type Criterion, numberCriteria, type Terms } from "../../evidence/contract.ts";
import { findRecipe } from "../../evidence/find-recipe.ts";
import { matchesAny, PATH_PATTERNS } from "../../evidence/path-patterns.ts";
import { recipeRecords } from "../../evidence/recipe.ts";
import type { Fields, Input } from "../../operation/fields.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { validate } from "../../operation/request.ts";
import type { ObjectReader } from "../../store/objects/object-store.ts";

const LONGEST_TEXT = 16_000;
const CHECK = /^(\w[\w.-]{0,63})=(.*)$/s;

export const TERM_FIELDS = {
  commitment: { type: "string", value: "TEXT", help: "what is promised, if not the request's own words" },
  criterion: { type: "string", list: true, value: "TEXT", help: "something that must keep holding" },
  check: {
    type: "string",
    list: true,
    value: "RECIPE=TEXT",
    help: "a criterion that holds if this recipe passes",
  },
  constraint: { type: "string", list: true, value: "TEXT", help: "something that all work must respect" },
  path: { type: "path", list: true, help: "a file, directory or pattern whose work is told of it" },
  pin: {
    type: "string",
    list: true,
    value: "DIGEST",
    help: "each check's stored recipe; by default the checkout's",
  },
} as const satisfies Fields;

export type GivenTerms = Input<typeof TERM_FIELDS>;

/** A version can never be erased, so credentials are taken out first. */
export function cleanText(what: string, text: string): Promise<string> {
  if (text.trim() === "") throw new SkeinError("usage", `the ${what} is empty`);
  if (text.length > LONGEST_TEXT)
    throw new SkeinError("limit", `the ${what} is over ${LONGEST_TEXT} characters`);
  return redact(text.trim());
}

function parseCheck(check: string): { recipe: string; text: string } {
  const [, recipe, text] = CHECK.exec(check) ?? [];
  if (recipe) return { recipe, text: text! };
  throw new SkeinError("usage", `${quoted(check)} is not RECIPE=TEXT, such as "test=the tests pass"`);
}

/** Stores each named recipe as the checkout has it now, unless the caller has said which it means. */
export async function pinChecks(
  { store, checkout }: OperationContext,
  { check, pin }: Pick<GivenTerms, "check" | "pin">,
): Promise<{ pin: string[] }> {
  if (pin.length > 0 || check.length === 0) return { pin };
  const recipes = check.map((each) => findRecipe(checkout.root, parseCheck(each).recipe));
  return store.objects.write(async (writer) => {
    const ids: string[] = [];
    for (const recipe of recipes) ids.push((await recipeRecords.write(writer, recipe)).id);
    return { pin: ids };
  });
}

/** `kept`, with what is given added. `earlier` holds every criterion that there has been, so no id is used twice. */
export async function addTerms(
  objects: ObjectReader,
  kept: Partial<Terms>,
  given: GivenTerms,
  earlier: readonly Criterion[] = [],
): Promise<Partial<Terms>> {
  const criteria = new Map<string, Omit<Criterion, "id">>(kept.criteria?.map((each) => [each.text, each]));
  for (const each of given.criterion) {
    const text = await cleanText("criterion", each);
    criteria.set(text, criteria.get(text) ?? { text });
  }
  if (given.pin.length !== given.check.length)
    throw new SkeinError("usage", "give one pin for each check, or none");
  for (const [at, { recipe, ...check }] of given.check.map(parseCheck).entries()) {
    const pinned = new Link(given.pin[at]!);
    await recipeRecords.read(objects, pinned.id);
    const text = await cleanText("criterion", check.text);
    criteria.set(text, { text, recipe, pinned });
  }
  const constraints = new Set(kept.constraints);
  for (const text of given.constraint) constraints.add(await cleanText("constraint", text));
  const paths = [...new Set([...(kept.paths ?? []), ...given.path.map(patternOf)])];
  // Refuses a broken pattern now, not whenever work comes near it.
  matchesAny(validate(PATH_PATTERNS, paths, "the paths"));
  return {
    commitment:
      given.commitment === undefined ? kept.commitment : await cleanText("commitment", given.commitment),
    criteria: numberCriteria([...criteria.values()], earlier),
    constraints: [...constraints],
    paths,
  };
}

function patternOf(path: string): string {
  return path.replace(/^\.?\/+|\/+$/g, "").replace(/^\.?$/, "**");
}

/** Each name is a criterion's id or text, a constraint or a path. */
export function dropTerms(
  { commitment, criteria, constraints, paths }: Terms,
  names: readonly string[],
): Terms {
  const known = [...criteria.flatMap(({ id, text }) => [id, text]), ...constraints, ...paths];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new SkeinError("not_found", `it has no criterion, constraint or path ${quoted(unknown)}`, {
      hint: "give a criterion's id, or the exact text that `skein promise show` prints",
    });
  }
  const stays = (name: string): boolean => !names.includes(name);
  return {
    commitment,
    criteria: criteria.filter(({ id, text }) => stays(id) && stays(text)),
    constraints: constraints.filter(stays),
    paths: paths.filter(stays),
  };
}
