// Each edit hook, as a Node process and as the installed command that reaches a daemon, against Node's start-up.
import * as assert from "uvu/assert";
import { hookCommand } from "../../lib/setup/launch.ts";
import { Agent, parseReply } from "../support/agent.ts";
import { addPastSessions } from "../support/past-sessions.ts";
import { Sandbox } from "../support/sandbox.ts";
import { bareNode, race, report } from "./measure.ts";
import { checkingDaemon } from "./served.ts";

const ROUNDS = Number(process.env.SKEIN_BENCH_ROUNDS ?? 40);
const LINES = 600;

const line = (number, text = "compute") => `  const value${number} = ${text}(input, ${number});\n`;
const source = (salt) => `// ${salt}\n${Array.from({ length: LINES }, (_, at) => line(at)).join("")}`;

/** Every round gets a file of its own, so that no reply is a repeat. */
function contenders(sandbox, repo) {
  const diverged = repo.worktree("diverged").write("unrelated", "x\n").commit();
  const [holder, here, there, elsewhere] = [[repo], [repo], [repo.worktree("same")], [diverged]].map(
    ([checkout], at) => new Agent(checkout, `agent-${at}`).prompt("A task"),
  );
  const hook = (name, agent, event, prepare, check) =>
    checkingDaemon(
      {
        name,
        before: (round) => agent.payload(event, prepare(`src/${NAMES.indexOf(name)}-${round}.js`)),
        run: (input) =>
          Sandbox.isServed
            ? agent.directory.run("sh", ["-c", hookCommand("claude")], { input })
            : agent.directory.skein("hook", "claude", { input }),
        after: (result) => check(parseReply(result)),
      },
      sandbox,
      repo.store,
      Sandbox.isServed,
    );
  const change = (agent, path, number) => agent.editCall(path, line(number), line(number, agent.session));
  const against = (agent, number) => (path) => {
    holder.edit(path, line(300), line(300, "held"));
    return agent === here ? agent.editCall(path, `value${number} `, "renamed ") : change(agent, path, number);
  };
  const landed = (path) => {
    const call = change(here, path, 100);
    here.send("PreToolUse", call);
    const originalFile = repo.read(path);
    repo.write(path, originalFile.replace(call.tool_input.old_string, call.tool_input.new_string));
    return { ...call, tool_response: { originalFile } };
  };
  const isRefusal = ({ refusal }) => assert.ok(refusal);
  return [
    bareNode(sandbox.directory("empty")),
    hook(
      NAMES[0],
      here,
      "PreToolUse",
      (path) => change(here, path, 100),
      (reply) => assert.not.ok(reply.refusal),
    ),
    hook(NAMES[1], here, "PostToolUse", landed, () =>
      assert.ok(repo.json("timeline").open.some(({ actor }) => actor === here.id)),
    ),
    hook(NAMES[2], here, "PreToolUse", against(here, 100), ({ note }) =>
      assert.match(note, "does not collide"),
    ),
    hook(NAMES[3], here, "PreToolUse", against(here, 300), isRefusal),
    hook(NAMES[4], there, "PreToolUse", against(there, 300), isRefusal),
    hook(NAMES[5], elsewhere, "PreToolUse", against(elsewhere, 300), isRefusal),
  ];
}

const NAMES = [
  "before an edit, free file",
  "after an edit",
  "held in this checkout, clean",
  "held in this checkout, refused",
  "held in a worktree, same commit",
  "held in a worktree, other commit",
];

const CASES = [false, true].flatMap((isServed) => [
  { isServed, activeAgents: 0, pastSessions: 0 },
  { isServed, activeAgents: 32, pastSessions: 10_000 },
]);

for (const { isServed, activeAgents, pastSessions } of CASES) {
  Sandbox.isServed = isServed;
  const sandbox = new Sandbox();
  try {
    const paths = NAMES.flatMap((name) =>
      Array.from({ length: ROUNDS + 1 }, (_, round) => `src/${NAMES.indexOf(name)}-${round}.js`),
    );
    const repo = sandbox.repository(Object.fromEntries(paths.map((path) => [path, source(path)])));
    await addPastSessions(repo, paths[0], pastSessions);
    for (let at = 0; at < activeAgents; at++)
      new Agent(repo, `active-${at}`).prompt(`Task ${at}`).write(`own/${at}.js`, source(at));
    const results = await race(contenders(sandbox, repo), { rounds: ROUNDS });
    report(
      `Edit hooks ${isServed ? "with" : "without"} a daemon: ${LINES}-line files, ${activeAgents} more agents, ${pastSessions} past sessions`,
      results,
      "node -e 0",
    );
  } finally {
    sandbox.remove();
  }
}
