import { EXIT_CODES, SkeinError } from "../lib/base/errors.ts";
import { atMostOne } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { inputLines } from "../lib/cli/input.ts";
import { batchAnswer } from "../lib/cli/plumbing/cat-objects.ts";
import { readNamedRecord } from "../lib/source/named-record.ts";
import { linksIn } from "../objects-format/cbor.ts";
import { toJsonValue } from "../objects-format/record-json.ts";

export default command({
  name: "cat-record",
  summary: "Print a record as JSON",
  options: {
    name: { type: "string", positional: true, value: "RECORD", help: "a record, such as a timeline entry" },
    t: { type: "boolean", help: "print only its kind and version" },
    links: { type: "boolean", help: "print only the ids that it links to" },
    batch: { type: "boolean", help: "answer each name on standard input with one line" },
    z: { type: "boolean", help: "those names end with NUL" },
  },
  async run({ store, options, out }) {
    atMostOne(options, "t", "links");
    if (options.batch === (options.name !== undefined))
      throw new SkeinError("usage", "give one record, or --batch");

    async function show(name: string): Promise<void> {
      const { record } = await readNamedRecord(store, name);
      const { kind, version } = record;
      const links = [...new Set(Array.from(linksIn(record), (link) => link.id))];
      if (options.t) out.result({ kind, version }, `${kind} ${version}`);
      else if (!options.links)
        out.line(JSON.stringify(toJsonValue(record), undefined, out.isTerminal && !options.batch ? 2 : 0));
      else if (options.batch || out.isJson) out.result({ links }, links.join(" "));
      else for (const link of links) out.line(link);
    }

    if (options.name !== undefined) return show(options.name);
    let code = 0;
    for (const name of inputLines(options.z, out)) {
      await show(name).catch((error) => {
        const { errorKind } = batchAnswer(error, name);
        if (errorKind === "damaged") code = EXIT_CODES.damaged;
        out.json({ name, ok: false, errorKind });
      });
    }
    return code;
  },
});
