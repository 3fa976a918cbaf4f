import * as assert from "uvu/assert";
import { notify } from "../../lib/coordination/notices.ts";
import { openStore } from "../../lib/store/store.ts";
import { Agent } from "../support/agent.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("notices");
const READ = { tool_name: "Read", tool_input: {} };

const tell = (repo, agent, ...texts) =>
  openStore(repo.store).state.transact(async (tx) => {
    for (const text of texts) await notify(tx, agent.id, text);
  });

test("a notice waits for a reply that can carry it, comes once, and ends with its session", async (sandbox) => {
  const repo = sandbox.repository({ "a.txt": "a\n" });
  const agent = new Agent(repo, "one").prompt("work");
  await tell(repo, agent, "first\nline\x1b", "second", "second");
  assert.equal(agent.send("Stop"), {});
  assert.equal(agent.write("a.txt", "b\n"), { note: "Skein: first line\nSkein: second" });
  assert.equal(agent.send("PreToolUse", READ), {});
  await tell(repo, agent, "too late");
  assert.equal(agent.end().send("PreToolUse", READ), {});
});

test("a reply carries a few notices, and the next one the rest", async (sandbox) => {
  const repo = sandbox.repository({});
  const agent = new Agent(repo, "one").prompt("work");
  await tell(repo, agent, ..."abcdefg");
  assert.match(agent.send("PreToolUse", READ).note, /e\nSkein: 2 more notices will follow\.$/);
  assert.equal(agent.send("PreToolUse", READ), { note: "Skein: f\nSkein: g" });
});

test.run();
