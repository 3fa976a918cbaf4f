import { getNodeValue, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import { check, type GenericSchema, pipe, regex, string, transform } from "valibot";
import { SkeinError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";
import { formatSize, parseDuration } from "../base/units.ts";
import { validate } from "./request.ts";

export const MAX_DEFINITION_BYTES = 1024 * 1024;
const MAX_NESTING = 32;
const LENIENT = { allowTrailingComma: true };

/** A JSON file that a person wrote. Comments and trailing commas are allowed; a repeated or unknown name is not. */
export function readUserJson<Value>(
  bytes: Uint8Array,
  schema: GenericSchema<unknown, Value>,
  file: string,
): Value {
  if (bytes.length > MAX_DEFINITION_BYTES)
    throw new SkeinError("limit", `${file} is over ${formatSize(MAX_DEFINITION_BYTES)}`);
  const text = decode(bytes, file);
  checkSyntax(text, file);
  return validate(schema, getNodeValue(parseTree(text, [], LENIENT)!), file);
}

function decode(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new SkeinError("bad_input", `${file} is not UTF-8 text`, { hint: "save it as UTF-8" });
  }
}

function checkSyntax(text: string, file: string): void {
  const open: Set<string>[] = [];
  function refuse(line: number, cause: string): never {
    throw new SkeinError("bad_input", `${file}, line ${line + 1}: ${cause}`);
  }
  function begin(_offset: number, _length: number, line: number): void {
    if (open.push(new Set()) > MAX_NESTING) refuse(line, `values nest more than ${MAX_NESTING} deep`);
  }
  visit(
    text,
    {
      onObjectBegin: begin,
      onArrayBegin: begin,
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty(name, _offset, _length, line) {
        if (open.at(-1)!.has(name)) refuse(line, `${quoted(name)} is given twice`);
        open.at(-1)!.add(name);
      },
      onError(code, offset, length, line) {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
        const found =
          length > 0 ? ` at ${JSON.stringify(text.slice(offset, offset + Math.min(length, 40)))}` : "";
        refuse(line, `not valid JSON (${cause.toLowerCase()}${found})`);
      },
    },
    LENIENT,
  );
}

/** Written as `90s` or `30d`, read as milliseconds. */
export const DURATION: GenericSchema<string, number> = pipe(
  string(),
  check((text) => Boolean(parseDuration(text)), "expected a duration such as 90s, 15m or 30d"),
  transform((text) => parseDuration(text)!),
);

/** Safe as a file name, in a key and on a terminal. */
export const NAME: GenericSchema<string> = pipe(
  string(),
  regex(/^\w[\w.-]{0,63}$/, "expected a name of up to 64 letters, digits, dots, hyphens and underscores"),
);

export const DIGEST: GenericSchema<string> = pipe(
  string(),
  regex(/^[0-9a-f]{64}$/, "expected 64 hex digits in lower case"),
);
