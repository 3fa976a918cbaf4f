import * as assert from "uvu/assert";
import { Agent } from "../support/agent.ts";
import { CLIENTS, hook, recorded, textOf } from "../support/clients.ts";
import { numberedLines } from "../support/sandbox.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("shell commands");

class ShellAgent extends Agent {
  /** Announces a command, and returns what reports its end. */
  begin(command) {
    const call = this.call("Bash", { command });
    const advice = this.send("PreToolUse", call);
    return Object.assign((fields) => this.send("PostToolUse", { ...call, ...fields }), advice);
  }

  sh(command) {
    const end = this.begin(command);
    if (end.refusal) return { refusal: end.refusal };
    this.directory.run("bash", ["-c", command]);
    return end();
  }

  /** What waits for it. */
  news() {
    return this.send("PreToolUse", this.call("Read", {})).note;
  }
}

function twoAgents(sandbox, files = { f: numberedLines(20), g: "g\n" }) {
  const repo = sandbox.repository(files);
  return { repo, a: new ShellAgent(repo, "a"), b: new ShellAgent(repo, "b") };
}

/** A branch `up` that changes lines of f and adds u. */
function upstream(repo, lines) {
  repo.git("checkout", "-qb", "up");
  repo.writeAll({ f: numberedLines(20, lines), u: "u\n" }).commit();
  repo.git("checkout", "-q", "main");
}

const holders = (repo) =>
  repo
    .json("status")
    .agents.flatMap(({ actor, holds }) => holds.map(({ path }) => `${actor} ${path}`))
    .sort();

function lastTurn(repo, agent) {
  agent.stop();
  const { edited = [], unattributed = [] } =
    repo.json("timeline", "--agent", agent.id).entries.find(({ cause }) => cause === "turn-end") ?? {};
  return { edited, unattributed };
}

test("a refused agent makes the edit with sed, and both agents are told, once", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox);
  a.editLine("f", 5, "from a");
  b.prompt('Say "b"');
  assert.ok(b.edit("f", "from a", "from b").refusal);
  assert.match(b.sh("sed -i.bak 's/from a/from b/' f; rm f.bak").note, /overwrote.*claude:a in f \(line 5\)/);
  assert.match(
    a.news(),
    /shell command of claude:b \(its task: "Say \\"b\\""\) overwrote your .* f \(line 5\)/,
  );
  assert.equal([a.news(), b.news()], [undefined, undefined]);
  assert.match(a.edit("f", "from b", "again").refusal, /claude:b/);
  assert.equal(lastTurn(repo, b), { edited: ["f"], unattributed: [] });
  repo.ok("undo", "--agent", b.id);
  assert.is(repo.read("f"), numberedLines(20, { 5: "from a" }));
});

test("a command in another worktree collides only if the merge would", (sandbox) => {
  const { repo, a } = twoAgents(sandbox);
  a.editLine("f", 5, "from a");
  const b = new ShellAgent(repo.worktree("other"), "b");
  assert.match(b.sh("echo end >> f").note, /does not collide/);
  assert.is(a.news(), undefined);
  assert.match(
    b.sh("perl -pi -e 's/^line 5$/from b/' f").note,
    /conflict with .*claude:a in f \(line 5\) of the worktree/,
  );
  assert.match(a.news(), /claude:b, in the worktree .*other, made changes that conflict/);
});

test("each client's commands are followed, and leave no entries on the timeline", (sandbox) => {
  const repo = sandbox.repository({ "a.txt": "a\n" });
  const generic = {
    client: "agent",
    shell: (command) =>
      ["check", "edited"].map((event) => (_, session) => [["generic"], { session, event, command }]),
  };
  const expected = [...Object.values(CLIENTS), generic].map(({ client, shell }, index) => {
    const [before, after] = shell(`echo > ${index}`);
    hook(repo, ...before(repo, `s${index}`));
    repo.write(`${index}`, "\n");
    hook(repo, ...after(repo, `s${index}`));
    return `${client}:s${index} ${index}`;
  });
  assert.equal(holders(repo), expected.sort());
  assert.equal(repo.json("timeline").entries, []);
});

test("undo reverses what commands created, changed and removed, even one that failed", (sandbox) => {
  const { repo, a } = twoAgents(sandbox);
  a.prompt("work").editLine("f", 1, "one");
  const call = a.call("Bash", { command: "mkdir d; mv g d/h; echo x >> f; chmod +x f; false" });
  a.send("PreToolUse", call);
  repo.run("sh", ["-c", call.tool_input.command]);
  a.send("PostToolUseFailure", call);
  a.editLine("f", 2, "two");
  a.stop();
  repo.ok("undo");
  assert.is(repo.git("status", "--porcelain"), "");
});

test("what changes during two commands is neither's; before and after, it is the one's that runs", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox);
  a.prompt("one");
  const endA = a.begin("make");
  repo.write("early", "1");
  const endB = b.begin("make");
  repo.write("during", "2");
  endA();
  repo.write("late", "3");
  endB();
  assert.equal(holders(repo), ["claude:a early", "claude:b late"]);
  assert.equal(lastTurn(repo, a), { edited: ["early"], unattributed: ["during"] });
});

test("another agent's tool edits during a command stay its own, reported or not yet", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox);
  a.prompt("one");
  const end = a.begin("./build");
  repo.write("f", numberedLines(20, { 1: "shell" }));
  b.editLine("f", 10, "tool");
  repo.write("f", numberedLines(20, { 1: "shell", 10: "tool", 20: "shell" }));
  const slow = b.writeCall("g", "slow\n");
  b.send("PreToolUse", slow);
  repo.write("g", "slow\n");
  assert.not.match(end().note, /overwrote/);
  b.send("PostToolUse", slow);
  assert.equal(lastTurn(repo, a), { edited: ["f"], unattributed: [] });
  repo.ok("undo", "--agent", a.id, "--unattributed");
  assert.equal([repo.read("f"), repo.read("g")], [numberedLines(20, { 10: "tool" }), "slow\n"]);
});

test("a command that never ends claims nothing, and stops overlapping when its agent moves on", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox);
  a.prompt("one").begin("denied");
  repo.write("saved", "by a person");
  sandbox.advanceClock(5000);
  a.sh("touch mine");
  b.sh("touch theirs");
  a.begin("interrupted");
  assert.equal(lastTurn(repo, a), { edited: ["mine"], unattributed: ["saved"] });
  // Codex reports no end to a patch that is given as a command.
  hook(repo, ["codex"], recorded("codex/PreToolUse.Bash.heredoc", repo));
  b.sh("touch more");
  assert.equal(holders(repo), ["claude:a mine", "claude:b more", "claude:b theirs"]);
});

test("a person's save while a command waits for permission is not the command's", (sandbox) => {
  const { repo, a } = twoAgents(sandbox);
  const end = a.begin("make");
  repo.write("saved", "by a person");
  sandbox.advanceClock(60_000);
  end({ duration_ms: 100 });
  assert.equal(holders(repo), []);
});

test("during a test run, a person's save is nobody's and another agent's sed is its own", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox);
  const end = a.prompt("test").begin("npm test 2>&1 | tail");
  const endSed = b.begin("sed -i.bak -e 's/line 5/hunter2/' -e '/hunter2/d' f");
  assert.is(repo.run("grep", ["-rl", "hunter2", repo.store]).stdout, "");
  repo.writeAll({ f: "sed\n", "f.bak": "", g: "by a person\n", "t.snap": "snapshot\n" });
  endSed();
  end();
  assert.equal(holders(repo), ["claude:a t.snap", "claude:b f", "claude:b f.bak"]);
  assert.equal(lastTurn(repo, a), { edited: ["t.snap"], unattributed: ["g"] });
  repo.ok("undo", "--agent", a.id);
  assert.is(repo.read("g"), "by a person\n");
});

test("a command that names a file in another worktree is followed there", (sandbox) => {
  const { repo, b } = twoAgents(sandbox);
  const other = repo.worktree("other");
  new ShellAgent(other, "a").editLine("f", 5, "from a");
  assert.match(b.sh(`echo gone > ${other.root}/f`).note, /overwrote .*claude:a/);
});

test("a command that cannot write reads no file of the checkout", (sandbox) => {
  const { repo, a } = twoAgents(sandbox);
  a.sh("cd . && git status | grep -c f 2>/dev/null");
  const hasScanned = () => repo.sh(`find ${repo.store} -name 'stat-*'`) !== "";
  assert.not.ok(hasScanned());
  a.sh("cat f > copy");
  assert.ok(hasScanned());
});

for (const command of ["git merge up", "git merge up && touch built", "./update"]) {
  test(`merging upstream changes to a held file is nobody's edit: ${command}`, (sandbox) => {
    const { repo, a } = twoAgents(sandbox);
    upstream(repo, { 5: "upstream" });
    a.editLine("f", 5, "from a");
    const other = repo.worktree("other").write("update", "#!/bin/sh\ngit merge up\n", 0o755).commit();
    const b = new ShellAgent(other, "b").prompt("update");
    assert.equal([b.sh(command), a.news()], [{}, undefined]);
    b.write("g", "mine\n");
    assert.equal(lastTurn(other, b), {
      edited: command.endsWith("built") ? ["built", "g"] : ["g"],
      unattributed: [],
    });
    other.ok("undo", "--unattributed");
    assert.is(other.git("status", "--porcelain"), "");
  });
}

test("a conflict's markers are nobody's, and its resolution is the resolver's", (sandbox) => {
  const { repo, a } = twoAgents(sandbox);
  upstream(repo, { 5: "upstream", 15: "clean" });
  a.editLine("f", 5, "from a");
  const other = repo
    .worktree("other")
    .write("f", numberedLines(20, { 5: "from b" }))
    .commit();
  const b = new ShellAgent(other, "b").prompt("merge");
  assert.equal(b.sh("git merge up; ./missing"), {});
  assert.equal(holders(repo), ["claude:a f"]);
  b.sh("git merge --abort");
  b.sh("git merge up; perl -ni -e 'print unless /^([<=>]{7}|from b)/' f; git commit -qam resolved");
  assert.equal(holders(repo), ["claude:a f", "claude:b f"]);
  assert.equal(lastTurn(other, b), { edited: ["f"], unattributed: [] });
  other.ok("undo", "--unattributed");
  assert.is(other.read("f"), numberedLines(20, { 5: "from b", 15: "clean" }));
});

test("an edit stays the command's when it also commits and rebases", (sandbox) => {
  const { repo, a } = twoAgents(sandbox, { f: numberedLines(20), ".gitattributes": "f eol=crlf\n" });
  upstream(repo, { 5: "upstream" });
  a.prompt("work").sh("perl -pi -e 's/line 15/mine/' f && git commit -qam mine && git rebase up");
  assert.equal(lastTurn(repo, a), { edited: ["f"], unattributed: [] });
  repo.ok("undo");
  assert.is(repo.read("f"), numberedLines(20, { 5: "upstream" }).replaceAll("\n", "\r\n"));
});

test("a person's pull in mid-turn is not undone with their save", (sandbox) => {
  const { repo, a } = twoAgents(sandbox);
  upstream(repo, { 5: "upstream" });
  a.prompt("work").write("g", "mine\n");
  repo.git("merge", "-q", "up");
  repo.write("f", numberedLines(20, { 5: "upstream", 15: "saved" }));
  assert.equal(lastTurn(repo, a), { edited: ["g"], unattributed: ["f"] });
  repo.ok("undo", "--unattributed");
  assert.is(repo.git("status", "--porcelain"), "");
});

test("a formatter joins the turn, but takes nobody's lines and collides with nobody", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox);
  a.editLine("f", 5, "say('a')");
  b.prompt("format");
  assert.equal(b.sh(`perl -pi -e "s/'/\\"/g; s/^/  /" f`), {});
  assert.equal(holders(repo), ["claude:a f"]);
  assert.match(b.sh("perl -pi -e 's/^ +/\\t/; s/line 9/nine/' f").note, /does not collide/);
  assert.is(a.news(), undefined);
  assert.ok(b.edit("f", "say", "shout").refusal);
  assert.equal(repo.json("status").agents.find(({ actor }) => actor === b.id).holds[0].lines, [
    { first: 9, last: 9 },
  ]);
  b.stop();
  repo.ok("undo", "--agent", b.id);
  assert.is(repo.read("f"), numberedLines(20, { 5: "say('a')" }));
});

test("an undo run in an agent's shell is not also the command's edit", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox);
  a.editLine("f", 5, "from a");
  assert.equal(b.prompt("undo").sh(`skein undo --agent ${a.id}`), {});
  assert.is(repo.read("f"), numberedLines(20));
  assert.equal([holders(repo), lastTurn(repo, b)], [["claude:a f"], { edited: [], unattributed: [] }]);
});

test("discarding another agent's work is refused once, then snapshotted and reported", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox);
  a.prompt("Fix f").editLine("f", 5, "from a");
  assert.match(b.sh("git reset --hard").refusal, /discard .* claude:a \(its task: "Fix f"\) in f \(line 5\)/);
  const end = b.begin("git reset --hard");
  repo.git("reset", "--hard");
  assert.match(end().note, /overwrote/);
  assert.match(a.news(), /overwrote your/);
  repo.ok("restore", /skein restore (\w+)/.exec(end.note)[1], "f");
  assert.is(repo.read("f"), numberedLines(20, { 5: "from a" }));
});

test("only commands that would really hit another agent's work are refused", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox, { "d/f": "f\n", g: numberedLines(20), "e/h": "h\n" });
  a.editLine("g", 1, "committed");
  repo.commit();
  b.editLine("g", 15, "b's own");
  a.write("d/f", "from a\n");
  a.write("new/n", "from a\n");
  a.end();
  const other = repo.worktree("other");
  new ShellAgent(other, "c").write("untracked", "from c\n");
  repo.git("branch", "d");
  const isRefused = (command, index) =>
    new ShellAgent(repo, "b", `${index}`).begin(command).refusal !== undefined;
  const harmful = [
    "cd d && git checkout .",
    "ls && git -C d restore f",
    "git stash",
    "git clean -fd",
    "git checkout HEAD -- '*/f'",
    "git worktree remove -f ../other",
    'cd "$(pwd)/d" && git restore f',
    "git add -A && git stash -- new",
    `cd ${other.root}; bash -c 'git -C ../repo reset --hard'`,
  ];
  const harmless = [
    "git checkout g",
    "cd e && git checkout .",
    "git clean -f",
    'cd "$(pwd)" && git checkout main',
    "git checkout d",
    "git checkout -f g",
    `W=${other.root}; cd $W && git reset --hard`,
  ];
  assert.equal([...harmful, ...harmless].filter(isRefused), harmful);
  repo.git("add", "-A");
  const onceStaged = ["git reset && git checkout .", "git restore --staged . && git clean -fd"];
  assert.equal(
    [...onceStaged, "git checkout ."].filter((command, at) => isRefused(command, `s${at}`)),
    onceStaged,
  );
});

test("a refused command's second delivery is refused too, and stashed work stays its author's", (sandbox) => {
  const { repo, a, b } = twoAgents(sandbox);
  a.editLine("f", 5, "from a");
  const [own, imported] = ["Copilot CLI", "Copilot CLI in Claude's spelling"].map((name) =>
    CLIENTS[name].shell("git stash")[0](repo, "s"),
  );
  const both = () =>
    [hook(repo, ...own), hook(repo, ["claude"], imported[1])].map((reply) => /stopped/.test(textOf(reply)));
  assert.equal(
    [both(), both()],
    [
      [true, true],
      [false, false],
    ],
  );
  hook(repo, ...CLIENTS["Copilot CLI"].stop(repo, "s"));
  assert.ok(b.sh("git stash").refusal);
  b.sh("git stash");
  b.sh("git stash pop");
  assert.not.ok(a.edit("f", "from a", "still a's").refusal);
});

test.run();
