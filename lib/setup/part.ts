import type { Format } from "./formats/format.ts";
import { jsonFormat } from "./formats/json.ts";
import { blockFormat, ignoreRuleFormat, ownFileFormat } from "./formats/text.ts";
import { tomlServerFormat } from "./formats/toml.ts";

const FORMATS = {
  json: jsonFormat,
  "toml-server": tomlServerFormat,
  "own-file": ownFileFormat,
  block: blockFormat,
  "ignore-rule": ignoreRuleFormat,
};

type Formats = typeof FORMATS;

/** Something of Skein's in one file. Plain data, so that it can be recorded and taken back later. */
export type Part = {
  [Name in keyof Formats]: {
    path: string;
    /** For people: "hooks", "MCP server". */
    what: string;
    format: Name;
    content: Parameters<Formats[Name]["add"]>[1];
  };
}[keyof Formats];

export function formatOf(part: Part): Format<Part["content"]> {
  return FORMATS[part.format];
}

/** The same for two versions of one part. */
export function partId({ path, format, content }: Part): string {
  return JSON.stringify([path, format, format === "ignore-rule" ? content : ""]);
}
