import type { Fields } from "../operation/fields.ts";
import { askTeam, chooseHub } from "../team/connect.ts";
import type { TeamOperation } from "../team/team-operation.ts";
import { type Command, command } from "./command.ts";
import type { Output } from "./output.ts";

export const HUB_OPTION = {
  hub: {
    type: "string",
    value: "URL",
    help: "the hub; by default this checkout's, or the only one signed in to",
  },
} as const satisfies Fields;

/** The command line's face of an operation on a hub's members, repositories and tokens. */
export function teamCommand<Declared extends Fields, Result>(
  operation: TeamOperation<Declared, Result>,
  print: (result: Result, out: Output, hub: string) => void,
  isYes: (result: Result) => boolean = () => true,
): Command {
  return command({
    name: operation.name,
    summary: operation.summary,
    options: { ...(operation.input as Fields), ...HUB_OPTION },
    async run(context) {
      const { env, options, out } = context;
      const hub = chooseHub(context, options.hub);
      const result = await askTeam(env, hub, operation, options as never);
      if (out.isJson) out.json(result);
      else print(result, out, hub);
      return isYes(result) ? 0 : 1;
    },
  });
}
