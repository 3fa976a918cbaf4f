import fc from "fast-check";
import * as assert from "uvu/assert";
import { detectRecipe } from "../../../lib/evidence/detect-recipe.ts";
import { RECIPE } from "../../../lib/evidence/recipe.ts";
import { KeptOutput, redactOutput } from "../../../lib/evidence/run/kept-output.ts";
import { readUserJson } from "../../../lib/operation/user-json.ts";
import { holds } from "../../support/property.ts";
import { sandboxSuite } from "../../support/suite.ts";

const test = sandboxSuite("recipes");

test("a project's test command is found from its files", (sandbox) => {
  const tested = '\ufeff{"scripts": {"test": "x"}, "devDependencies": {"x": "1"}}';
  const cases = [
    [{ "package.json": tested, "package-lock.json": "", Makefile: "test:" }, "npm test", "npm ci"],
    [{ "package.json": tested, "pnpm-lock.yaml": "" }, "pnpm test", "pnpm install --frozen-lockfile"],
    [{ "package.json": tested, "yarn.lock": "", ".yarnrc.yml": "" }, "yarn test", "yarn install --immutable"],
    [{ "package.json": '{"scripts": {"test": "node --test"}}' }, "npm test"],
    [{ "package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\""}}' }, undefined],
    [{ "package.json": "{", "go.mod": "" }, "go test ./..."],
    [{ Makefile: "all:\r\nlint check: all\r\n", "Cargo.toml": "" }, "make check"],
    [{ Makefile: "test := 1\n.PHONY: test\nlatest:\n", "Cargo.toml": "" }, "cargo test"],
    [
      { "pyproject.toml": "[tool.pytest.ini_options]", ".venv/pyvenv.cfg": "" },
      ".venv/bin/python -B -m pytest -p no:cacheprovider",
    ],
    [{ "pyproject.toml": "", "Makefile/x": "" }, undefined],
  ];
  for (const [index, [files, run, install]] of cases.entries()) {
    const found = detectRecipe(sandbox.directory(String(index), files).root);
    const recipe = found && readUserJson(Buffer.from(found.json), RECIPE, "recipe");
    assert.equal([recipe?.commands[0].argv.join(" "), recipe?.install?.join(" ")], [run, install]);
  }
});

test("what is kept of output is its start and end in whole lines, however it arrives", () => {
  const lines = Array.from({ length: 100_000 }, (_, at) => `line ${at} é\n`);
  holds(
    fc.property(fc.nat(lines.length), fc.integer({ min: 1000, max: 700_000 }), (count, size) => {
      const whole = lines.slice(0, count).join("");
      const [bytes, kept] = [Buffer.from(whole), new KeptOutput()];
      for (let at = 0; at < bytes.length; at += size) kept.add(bytes.subarray(at, at + size));
      const [start, end] = kept.text().split(/^\[.* of output left out\]\n/m);
      if (bytes.length <= 256 * 1024) return start === whole;
      return (
        whole.startsWith(start) && whole.endsWith(`\n${end}`) && Buffer.byteLength(start + end) > 255 * 1024
      );
    }),
    30,
  );
});

test("a variable's value is hidden whatever its characters, also when printed as JSON", () =>
  holds(
    fc.asyncProperty(fc.string({ minLength: 8 }), async (text) => {
      const value = `<${text}>`;
      const output = await redactOutput(`a${value}b ${JSON.stringify(value)}`, { V: value }, ["V"]);
      return output === 'a[$V]b "[$V]"';
    }),
  ));

test.run();
