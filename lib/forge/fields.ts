import type { Fields, Input } from "../operation/fields.ts";
import { FORGE_KINDS } from "./forge.ts";
import { TOKEN_FIELDS } from "./token.ts";

export const FORGE_FIELDS = {
  forge: { type: "choice", choices: FORGE_KINDS, help: "the kind of forge, if its address does not tell" },
  apiUrl: { type: "string", value: "URL", help: "the root of the forge's API" },
  project: { type: "string", value: "OWNER/NAME", help: "the repository's name on the forge" },
  ...TOKEN_FIELDS,
} as const satisfies Fields;

export type ForgeChoices = Partial<Input<typeof FORGE_FIELDS>>;
