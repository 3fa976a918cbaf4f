import { SkeinError } from "../lib/base/errors.ts";
import { command } from "../lib/cli/command.ts";
import { inputLines } from "../lib/cli/input.ts";
import { KEY_OPTION, loadKey } from "../lib/evidence/keys.ts";
import { signRecord } from "../lib/evidence/record-signature.ts";
import { readNamedRecord } from "../lib/source/named-record.ts";
import { encodeEnvelope } from "../objects-format/envelope.ts";

export default command({
  name: "sign-record",
  summary: "Sign records, and print an envelope for each",
  options: {
    names: { type: "string", positional: true, list: true, value: "RECORD", help: "a record in the store" },
    key: KEY_OPTION,
    stdin: { type: "boolean", help: "read the records' names from standard input" },
    z: { type: "boolean", help: "those names end with NUL" },
  },
  async run(context) {
    const { options, out } = context;
    if (options.stdin === options.names.length > 0) throw new SkeinError("usage", "give records, or --stdin");
    const key = loadKey(context, options.key);
    for (const name of options.stdin ? inputLines(options.z, out) : options.names) {
      const { id, record } = await readNamedRecord(context.store, name);
      out.line(encodeEnvelope(signRecord(id, record, key)));
    }
  },
});
