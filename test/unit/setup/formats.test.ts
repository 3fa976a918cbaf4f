import fc from "fast-check";
import { parse } from "jsonc-parser";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { jsonFormat } from "../../../lib/setup/formats/json.ts";
import { ignoreRuleFormat } from "../../../lib/setup/formats/text.ts";
import { tomlServerFormat, tomlValue } from "../../../lib/setup/formats/toml.ts";
import { hookCommand, skeinCommand } from "../../../lib/setup/launch.ts";
import { holds } from "../../support/property.ts";

const joined = (...pieces) => fc.tuple(...pieces).map((texts) => texts.join(""));
const saved = (document) =>
  fc
    .tuple(fc.constantFrom("", "\ufeff"), document, fc.constantFrom("\n", "\r\n"))
    .map(([mark, text, eol]) => mark + text.replaceAll("\n", eol));

const gap = fc.constantFrom("", " ", "\n", "\n\t", "\n\n  ", " \n", " // a, }\n", "/* ] , */", "\n  /**/\n");
const bracketed = (open, items, close) =>
  fc.tuple(items, fc.boolean(), gap).map(([texts, hasComma, last]) => {
    return `${open}${texts.join(",")}${hasComma && texts.length > 0 ? "," : ""}${last}${close}`;
  });
const list = (item) => bracketed("[", fc.array(joined(gap, item, gap), { maxLength: 2 }), "]");
const object = (members) => {
  const texts = Object.entries(members).map(([name, value]) =>
    joined(gap, fc.constant(`"${name}":`), gap, value, gap),
  );
  return bracketed(
    "{",
    fc.tuple(...texts).chain((all) => fc.shuffledSubarray(all)),
    "}",
  );
};
const theirs = fc.constant('{"command":"lint // é"}');
const settings = object({
  version: fc.constant("1"),
  hooks: object({ Stop: list(object({ hooks: list(theirs) })), Other: list(theirs) }),
  servers: object({ other: theirs }),
});

test("adding to JSON adds only Skein's entries, and stripping gives back the bytes", () => {
  const handler = { command: hookCommand("claude") };
  const server = { command: skeinCommand("mcp") };
  const hooks = [
    ["Stop", { hooks: [handler] }],
    ["Start", handler],
  ];
  const content = { version: 1, hooks, server: ["servers", server] };
  const read = (text) => {
    const errors = [];
    const value = parse(text.replace("\ufeff", ""), errors, {
      allowTrailingComma: true,
      allowEmptyContent: true,
    });
    assert.equal(errors, []);
    return value ?? {};
  };
  holds(
    fc.property(saved(fc.oneof(joined(gap, settings, gap), joined(settings), gap)), (text) => {
      const traces = {};
      const added = jsonFormat.add(text, content, traces);
      const before = read(text);
      assert.equal(read(added), {
        version: 1,
        hooks: { ...before.hooks, Stop: [...(before.hooks?.Stop ?? []), hooks[0][1]], Start: [handler] },
        servers: { ...before.servers, skein: server },
      });
      assert.is(jsonFormat.strip(added, content, traces), text);
      assert.not.match(JSON.stringify(read(jsonFormat.strip(added, content, {}))), "skein");
    }),
    1000,
  );
});

const config = fc
  .tuple(
    fc.constantFrom("", "# top\n\n", 'note = """\n[mcp_servers.skein]\n"""\n'),
    fc.constantFrom("", "a.b = true # yes\n", "[table] # mine\nlist = [\n  '/a', # mine\n]\n"),
    fc.constantFrom("", '\n[mcp_servers.other]\n\tcommand = "x"\n', "\n\n"),
    fc.boolean(),
  )
  .map(([top, middle, end, isCut]) => (top + middle + end).slice(0, isCut ? -1 : undefined));

test("the same holds for TOML", () => {
  const words = skeinCommand("mcp");
  holds(
    fc.property(saved(config), (text) => {
      const added = tomlServerFormat.add(text, words, {});
      const { command, args } = tomlValue(added).mcp_servers.skein;
      assert.equal([command, ...args], words);
      assert.is(tomlServerFormat.strip(added, words, {}), text);
    }),
    300,
  );
});

test("the same holds for ignore rules, with any line ends and whichever is stripped first", () => {
  const rules = ["/a", "/a.json", "/b\\ c"];
  const files = fc.tuple(
    fc.constantFrom("", "/a", "*.o\n", "# x\n\n*.o\n\n"),
    fc.constantFrom("\n", "\r\n", "\r"),
  );
  holds(
    fc.property(files, fc.shuffledSubarray(rules, { minLength: 3 }), ([lines, eol], order) => {
      const text = lines.replaceAll("\n", eol);
      const added = rules.reduce((all, rule) => ignoreRuleFormat.add(all, rule, {}), text);
      assert.equal(
        rules.flatMap((rule) => ignoreRuleFormat.entries(added, rule, {})),
        rules,
      );
      assert.is(
        order.reduce((rest, rule) => ignoreRuleFormat.strip(rest, rule, {}), added),
        text,
      );
    }),
    300,
  );
});

test.run();
