import { ADAPTERS, type ClientName } from "../lib/agents/clients.ts";
import { answerHook } from "../lib/agents/hook.ts";
import { startGcIfDue } from "../lib/cli/background-gc.ts";
import { command } from "../lib/cli/command.ts";
import { autoStartDaemon } from "../lib/daemon/control.ts";
import type { LocalStore } from "../lib/store/store.ts";

export default command({
  name: "hook",
  summary: "Answer one event from a coding agent",
  audience: "more",
  options: {
    client: {
      type: "choice",
      choices: Object.keys(ADAPTERS) as ClientName[],
      positional: true,
      required: true,
      help: "whose payload is on standard input",
    },
    event: { type: "string", positional: true, help: "the event's name, if the payload has none" },
  },
  async run({ options, out, cwd, env, dataDirectory, caller }) {
    const onTurnEnd = (store: LocalStore): void => startGcIfDue({ store, env });
    const host = { cwd, env, dataDirectory, startedAt: caller.startedAt, parent: caller.parent, onTurnEnd };
    const { reply, failure, onlyStore } = await answerHook(
      ADAPTERS[options.client],
      () => caller.read("-"),
      options.event,
      host,
    );
    if (failure) out.note(`skein: ${failure}`);
    out.line(JSON.stringify(reply));
    // The failure may be that the store is not to be trusted.
    if (!failure) autoStartDaemon({ ...host, dataDirectory: onlyStore ?? dataDirectory });
  },
  // Some clients take any other exit code for a refusal.
  fail(error, out) {
    out.note(`skein: ${error.message}`);
    out.line("{}");
    out.flush();
  },
});
