import type { GenericSchema, InferOutput } from "valibot";

interface FieldBase {
  /** One line, in lower case, without a full stop. */
  help: string;
  /** A one-letter flag. A field whose own name is one letter has only that form. */
  short?: string;
  /** The value's name in usage, such as `FILE`. */
  value?: string;
  /** Given by place, in the order declared. `"after-dashes"` takes what follows `--`. */
  positional?: true | "after-dashes";
  /** The value of a bare flag, which then takes another only as `--NAME=VALUE`. */
  implied?: string;
  /** Also spelt `-5`. */
  bareNumber?: true;
  /** A flag that stays among the operands, because its place there matters. */
  amongOperands?: true;
  list?: true;
  required?: true;
}

/**
 * One input of an operation or command. A `path` lies in the checkout and arrives relative to its root;
 * a `file` lies anywhere and arrives absolute, or as `-`. A `duration` arrives in milliseconds. A `text`
 * is a string in a request; on the command line it is the bytes of a named file, or of standard input.
 */
export type Field = FieldBase &
  (
    | { type: "boolean" }
    | { type: "text" }
    | { type: "string" | "path" | "file"; default?: string }
    | { type: "integer" | "duration"; default?: number }
    | { type: "choice"; choices: readonly string[]; default?: string }
    | { type: "json"; schema: GenericSchema }
  );

/** Names are in camel case here, with hyphens on the command line and with underscores in JSON. */
export type Fields = Record<string, Field>;

type ItemOf<F extends Field> = F extends { type: "boolean" }
  ? boolean
  : F extends { type: "integer" | "duration" }
    ? number
    : F extends { choices: readonly (infer Choice)[] }
      ? Choice
      : F extends { schema: infer Schema extends GenericSchema }
        ? InferOutput<Schema>
        : F extends { type: "text" }
          ? string | Uint8Array
          : string;

type ValueOf<F extends Field> = F extends { list: true }
  ? ItemOf<F>[]
  : F extends { required: true } | { default: unknown } | { type: "boolean" }
    ? ItemOf<F>
    : ItemOf<F> | undefined;

export type Input<Declared extends Fields> = { -readonly [Name in keyof Declared]: ValueOf<Declared[Name]> };

export function spell(name: string, separator: "-" | "_"): string {
  if (name.length === 1 || !/[A-Z]/.test(name)) return name;
  return name.replace(/[A-Z]/g, (letter) => separator + letter.toLowerCase());
}
