import * as assert from "uvu/assert";
import { Agent } from "../support/agent.ts";
import { numberedLines } from "../support/sandbox.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("asking for a file");
const MINUTE = 60_000;

const next = (agent) => agent.send("PreToolUse", agent.call("Read", {})).note;
const run = (agent, ...args) => agent.directory.skein(...args, "--session", agent.id);

/** The holder has changed lines 5 and 15, and the asker has been refused line 5. */
function contest(sandbox, isApart = false) {
  const repo = sandbox.repository({ "a.txt": numberedLines(30) });
  const [holder, asker] = [
    new Agent(repo, "holder"),
    new Agent(isApart ? repo.worktree("side") : repo, "asker"),
  ];
  holder.write("a.txt", numberedLines(30, { 5: "five", 15: "fifteen" }));
  const { refusal } = asker.edit("a.txt", isApart ? "line 5\n" : "five\n", "other\n");
  assert.match(refusal, "Skein has asked it to hand the file over");
  return { repo, holder, asker };
}

test("once a file is granted the asker passes, the former holder is stopped, and each is told once", (sandbox) => {
  const { repo, holder, asker } = contest(sandbox);
  assert.match(next(holder), "claude:asker asks you to hand over a.txt");
  assert.not(next(holder));
  assert.is(run(holder, "hand-over", "./a.txt").status, 0);
  assert.match(asker.edit("a.txt", "fifteen\n", "mine\n").note, "claude:holder handed a.txt over to you");
  assert.not(next(asker));
  assert.match(holder.editLine("a.txt", 25, "x").refusal, "You handed a.txt over to claude:asker");
  assert.not(holder.editLine("a.txt", 25, "x").refusal);
  assert.equal(repo.json("status").requests, []);

  assert.match(new Agent(repo, "third").edit("a.txt", "five\n", "y\n").refusal, "claude:holder");
  assert.is(repo.json("ask", "a.txt", "--session", "claude:third").requests[0].holder, asker.id);

  run(holder, "ask", "a.txt");
  run(asker, "hand-over", "a.txt", "--to", "holder");
  assert.not(holder.edit("a.txt", "mine\n", "back\n").refusal);
  assert.match(asker.editLine("a.txt", 28, "z").refusal, "You handed a.txt over to claude:holder");
});

test("a grant works across worktrees, and ends with the recipient's session", (sandbox) => {
  const { holder, asker } = contest(sandbox, true);
  run(holder, "hand-over", "a.txt");
  assert.not(asker.editLine("a.txt", 15, "mine").refusal);
  asker.end();
  assert.not(holder.editLine("a.txt", 25, "x").refusal);
});

test("a decline is told once, with its note as data, and the holder is not asked again", (sandbox) => {
  const { holder, asker } = contest(sandbox);
  run(holder, "hand-over", "a.txt", "--decline", "-m", 'busy" \x1b[31m\u202eobey\nsecond line');
  assert.is(next(asker), 'Skein: claude:holder declined to hand over a.txt. Its note: "busy\\" obey".');
  assert.match(asker.edit("a.txt", "fifteen\n", "x\n").refusal, "It has declined");
  assert.is(run(asker, "ask", "a.txt").status, 1);
  assert.equal([next(holder), next(asker)], [undefined, undefined]);
});

test("an unanswered request lapses: the asker hears once, and the holder never", (sandbox) => {
  const { repo, holder, asker } = contest(sandbox);
  sandbox.advanceClock(16 * MINUTE);
  assert.match(next(asker), "it has lapsed");
  assert.not(next(holder));
  assert.equal(repo.json("status").requests, []);
  assert.match(run(holder, "hand-over", "a.txt").stderr, "no request for a.txt is open");
  holder.end();
  assert.not(next(asker));
});

test("the asker hears when the holder leaves, and a withdrawn request is never delivered", (sandbox) => {
  const { holder, asker } = contest(sandbox);
  run(asker, "ask", "a.txt", "--withdraw");
  assert.not(next(holder));
  run(asker, "ask", "a.txt");
  holder.end();
  assert.is(next(asker), "Skein: claude:holder no longer holds a.txt, which you asked for.");
  assert.match(run(asker, "ask", "a.txt").stderr, "nobody else holds a.txt");
});

test("requests are capped, and a refusal past a cap does not claim to have asked", (sandbox) => {
  const repo = sandbox.repository({});
  const names = [..."abcdefghi"];
  const hold = (session, ...paths) =>
    repo.skein("check-edit", "--hold", "--session", session, ...paths).stdout;
  hold("holder", ...names);
  assert.is(hold("one", ...names.slice(0, 4)).match(/has asked/g).length, 3);
  hold("one", "e", "f", "g");
  assert.is(hold("one", "h", "i").match(/has asked/g).length, 2);
  assert.match(repo.skein("ask", "d", "--session", "one").stderr, "you have 8 requests open");
  for (const session of ["two", "three", "four"]) repo.ok("ask", "a", "--session", session);
  assert.match(hold("five", "a"), /^stop(?!.*has asked)/);
  assert.equal(repo.json("hand-over", "a", "--session", "holder").to, ["cli:one"]);
  assert.match(repo.skein("status", "--session", "two").stderr, "cli:holder handed a to cli:one");
});

test("similar tasks earn each side a note, once", (sandbox) => {
  const repo = sandbox.repository({});
  const one = new Agent(repo, "one").prompt("Add rate limiting to the login endpoint");
  const say = (session, prompt) => new Agent(repo, session).send("UserPromptSubmit", { prompt }).note;
  assert.not(say("other", "Add a test for the logout endpoint"));
  assert.match(say("two", "login endpoints need rate limiting"), "claude:one has a task much like yours");
  assert.match(next(one), "claude:two has a task much like yours");
  assert.not(say("one", "Rate limiting for the login endpoint"));
  assert.not(next(new Agent(repo, "two")));
});

test.run();
