import { test } from "uvu";
import * as assert from "uvu/assert";
import { RECIPE, recipeDigest } from "../../../lib/evidence/recipe.ts";
import { readUserJson } from "../../../lib/operation/user-json.ts";

const CLEAN = '{\n"commands": [{ "id": "test", "run": ["npm", "test"] }]\n}\n';
const read = (text, encoding = "utf8") => readUserJson(Buffer.from(text, encoding), RECIPE, "test.json");

test("a mark, line ends, comments and trailing commas leave a recipe's digest as it was", () => {
  const saved = `\ufeff// ours\n${CLEAN.replace("}]", "},], /* all */")}`.replaceAll("\n", "\r\n");
  assert.is(recipeDigest(read(saved)), recipeDigest(read(CLEAN)));
  assert.is.not(recipeDigest(read(CLEAN.replace('"test"]', '"ci"]'))), recipeDigest(read(CLEAN)));
});

test("what cannot be read is refused with its cause and place", () => {
  for (const [text, message, encoding] of [
    [`\ufeff${CLEAN}`, /test.json is not UTF-8/, "utf16le"],
    ["", /line 1: not valid JSON/],
    [CLEAN.replace('"id"', "“id”"), /line 2: not valid JSON .*“id”/],
    [CLEAN.replace('"id"', '"id": "x", "id"'), /line 2: "id" is given twice/],
    [CLEAN.replace('"id"', '"timout": "1m", "id"'), /unknown field, "commands.0.timout"/],
    [CLEAN.replace('["npm", "test"]', '"npm test"'), /"commands.0.run".*expected a list/],
    ["[".repeat(100_000), /nest more than 32 deep/],
    [" ".repeat(2 ** 20 + 1), /is over 1 MiB/],
  ])
    assert.throws(() => read(text, encoding), message);
});

test.run();
