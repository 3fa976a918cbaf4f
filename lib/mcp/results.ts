import type { CallToolResult } from "@modelcontextprotocol/server";
import { toJson } from "../operation/json.ts";
import { SHORT_ID_LENGTH } from "../source/revisions.ts";

/** About 6,000 tokens: less than any client cuts a result down to by itself. */
export const MOST_RESULT_BYTES = 24_000;
const SHORTEST_CUT_TEXT = 500;
const CHARACTERS_AN_ITEM = 40;
const ID_FIELD = /^(id|revision|tree|entry|subject|undone|undoneBy|restored|saved|blob)$/;

export function toolResult(result: object, isError: boolean, notices: readonly string[]): CallToolResult {
  const texts = [boundedJson(result), ...notices.map((line) => `Skein: ${line}`)];
  return { content: texts.map((text) => ({ type: "text", text })), isError };
}

/** A result as JSON that fits a model's context. If it had to be cut, it says so first, and marks each cut. */
export function boundedJson(result: object): string {
  const whole = toJson(shrink(result, Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY));
  if (Buffer.byteLength(whole) <= MOST_RESULT_BYTES) return whole;
  const incomplete = "this result was cut to fit; ask for fewer paths or entries, or run the skein command";
  for (let characters = MOST_RESULT_BYTES; ; characters = Math.floor(characters * 0.8)) {
    const items = Math.floor(characters / CHARACTERS_AN_ITEM);
    const text = toJson({
      incomplete,
      ...(shrink(result, items, Math.max(characters, SHORTEST_CUT_TEXT)) as object),
    });
    if (items === 0 || Buffer.byteLength(text) <= MOST_RESULT_BYTES) return text;
  }
}

function shrink(value: unknown, items: number, characters: number, field = ""): unknown {
  if (typeof value === "string") {
    // Every tool takes an abbreviated id, and a whole one costs some forty tokens.
    if (ID_FIELD.test(field) && /^[0-9a-f]{64}$/.test(value)) return value.slice(0, SHORT_ID_LENGTH + 2);
    const rest = value.length - characters;
    return (rest > 0 ? `${value.slice(0, characters)}… (${rest} more characters)` : value).toWellFormed();
  }
  if (Array.isArray(value)) {
    const kept = value.slice(0, items).map((item) => shrink(item, items, characters));
    return value.length > items ? [...kept, `… (${value.length - items} more)`] : kept;
  }
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, each]) => [name, shrink(each, items, characters, name)]),
  );
}
