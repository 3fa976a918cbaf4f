import { operation } from "../../operation/operation.ts";

/** It only reads the store, so that it runs in a sandbox that can write nothing but the checkout. */
export const applyStaged = operation({
  name: "work apply",
  summary: "Write the files that a takeover has staged",
  role: "contributor",
  writesFiles: true,
  input: {
    staged: {
      type: "string",
      positional: true,
      required: true,
      value: "ID",
      help: "as the takeover gave it",
    },
  },
  run: async (context, { staged }) => (await import("./write-staged.ts")).writeStaged(context, staged),
});
