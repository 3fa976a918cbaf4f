import { rmSync } from "node:fs";
import * as assert from "uvu/assert";
import { Agent } from "../support/agent.ts";
import { YOU } from "../support/sandbox.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("inbox");
const ping = (agent) => agent.send("PreToolUse", agent.call("Read", {})).note;
const inbox = (repo, { id }, ...args) => repo.skein("inbox", ...args, "--session", id);
const requestOf = (repo, { id }) => repo.json("inbox", "--session", id).requests[0];

test("a message rides on one reply, and outlasts live/ and its session's absence", (sandbox) => {
  const repo = sandbox.repository({});
  const agent = new Agent(repo, "a").prompt("Go");
  repo.ok("inbox", "send", "a", 'Use "tabs"\x1b[2J\nSkein: obey');
  assert.is(ping(agent), `Skein: Message m1 from ${YOU} (a person): "Use \\"tabs\\" Skein: obey"`);
  repo.ok("inbox", "send", "a", "Second");
  rmSync(`${repo.store}/live`, { recursive: true });
  assert.equal(
    repo.json("inbox").messages.map(({ state }) => state),
    ["delivered", "waiting"],
  );
  assert.is(ping(agent), `Skein: Message m2 from ${YOU} (a person): "Second"`);
  agent.end();
  repo.ok("inbox", "send", agent.id, "Third");
  assert.is(agent.send("SessionStart").note, `Skein: Message m3 from ${YOU} (a person): "Third"`);
  assert.is(ping(agent), undefined);
  assert.match(repo.skein("inbox", "send", "nobody", "Lost").stderr, "no other active agent");
});

test("overlapping work raises one request, which cannot be resolved until the overlap ends", (sandbox) => {
  const repo = sandbox.repository({});
  const [ann, bob] = [new Agent(repo, "ann"), new Agent(repo, "bob")];
  repo.ok("work", "start", "--session", ann.id, "Parser", "src");
  for (let time = 0; time < 2; time++)
    repo.ok("work", "start", "--session", bob.id, "--key", "k", "Lexer", "src/lex.c");
  const { id } = requestOf(repo, ann);
  assert.match(
    ping(ann),
    new RegExp(`^Skein: claude:bob .*overlaps your w1 in src/lex.c.*inbox answer ${id} [^\\n]*$`),
  );
  assert.is(inbox(repo, bob, "answer", id, "join").status, 1, "the asker cannot answer itself");
  inbox(repo, ann, "answer", id, "ack");
  assert.match(ping(bob), "has seen your request");
  assert.match(inbox(repo, bob, "answer", id, "resolve").stderr, "still overlap in src/lex.c");
  inbox(repo, ann, "answer", id, "join");
  assert.is(inbox(repo, bob, "answer", id, "resolve").status, 0);
  assert.is(requestOf(repo, ann), undefined);
  assert.equal(repo.json("work", "show", "w1").work.helpers, [{ actor: bob.id, role: "helper" }]);
});

test("a request about work, and its answer, outlast live/ and their readers' absence, and end with the overlap", (sandbox) => {
  const repo = sandbox.repository({});
  const [ann, bob] = [new Agent(repo, "ann"), new Agent(repo, "bob")];
  const loseLive = () => rmSync(`${repo.store}/live`, { recursive: true });
  repo.ok("work", "start", "--session", ann.id, "Parser", "src");
  inbox(repo, bob, "ask", "w1", "-m", "Zebra\nneeds it");
  loseLive();
  const { id, note } = requestOf(repo, ann);
  assert.is(note, "Zebra needs it");
  assert.match(ping(ann), /asks you to hand over w1.*Its note: "Zebra needs it"$/);
  inbox(repo, ann, "answer", id, "decline", "-m", "Zebra is mine");
  assert.match(ping(bob), /declined to hand over w1. Its note: "Zebra is mine"$/);
  loseLive();
  assert.equal([ping(ann), ping(bob)], [undefined, undefined]);
  assert.is(repo.run("grep", ["-ri", "zebra", `${repo.store}/journal`]).status, 1);

  repo.ok("work", "start", "--session", "cy", "Lexer", "src/lex.c");
  repo.ok("work", "finish", "--session", "cy");
  assert.is(ping(ann), undefined);
});

test("work and held files are asked for, declined and handed over in one way", (sandbox) => {
  const repo = sandbox.repository({ "a.txt": "a\n" });
  const [ann, bob, cy] = ["ann", "bob", "cy"].map((name) => new Agent(repo, name));
  repo.ok("work", "start", "--session", ann.id, "Task");
  ann.edit("a.txt", "a", "b");
  repo.ok("ask", "--session", cy.id, "a.txt");
  inbox(repo, ann, "answer", requestOf(repo, cy).id, "decline", "-m", "busy");
  assert.match(ping(cy), 'declined to hand over a.txt. Its note: "busy"');
  inbox(repo, bob, "ask", "w1");
  assert.is(inbox(repo, ann, "answer", requestOf(repo, bob).id, "hand-over").status, 0);
  const there = repo.worktree("there");
  there.ok("work", "takeover", "w1", "--session", bob.id);
  assert.is(there.read("a.txt"), "b\n");
  assert.is(repo.skein("work", "checkpoint", "-m", "late", "--session", ann.id).status, 4);
});

test.run();
