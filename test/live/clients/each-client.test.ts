import { readFileSync, writeFileSync } from "node:fs";
import * as assert from "uvu/assert";
import { homeOf } from "../../support/home.ts";
import { numberedLines, SKEIN } from "../../support/sandbox.ts";
import { sandboxSuite } from "../../support/suite.ts";
import { DRIVERS, runSession } from "./drivers.ts";
import { CHOSEN } from "./packages.ts";

const test = sandboxSuite("each real client");

const RIVAL_TASK = "Rename the widget";

/** A repository wired by quickstart, in which another agent has changed line 15 in its own worktree. */
function contestedRepository(sandbox, name, ...flags) {
  homeOf(sandbox).writeAll(DRIVERS[name].settings);
  const repo = sandbox.gitRepository("repo", { "a.txt": numberedLines(40) });
  const { changes } = repo.json("quickstart", "--yes", name, ...flags);
  const rival = repo.worktree("rival");
  const send = (event) => rival.ok("hook", "generic", { input: JSON.stringify({ session: "r", ...event }) });
  const edits = [{ path: "a.txt", old: "line 15", new: "the rival's" }];
  send({ event: "start", task: RIVAL_TASK });
  send({ event: "check", edits });
  rival.write("a.txt", numberedLines(40, { 15: "the rival's" }));
  send({ event: "edited", edits });
  return { repo, file: repo.path("a.txt"), wired: changes.map(({ path }) => path) };
}

/** What each step added to the conversation is what it holds for the first time. */
function firstHeardAfter(heard, pattern) {
  return heard.findIndex((conversation) => pattern.test(conversation));
}

for (const name of CHOSEN) {
  const { read, edit, shell, mcp, delegate, settings } = DRIVERS[name];
  // Codex's sandbox keeps the store read-only.
  const save =
    name === "codex"
      ? mcp("snapshot", { message: "saved by name" })
      : shell("skein snapshot -m 'saved by name'");

  test(`${name}: from set-up through a whole turn to removal`, async (sandbox) => {
    const { repo, file, wired } = contestedRepository(sandbox, name);
    assert.is(repo.skein("client", "doctor", name).status, 3);
    const heard = await runSession(name, repo, "Tidy the list", [
      read(file),
      edit(file, "line 35", "clean"),
      edit(file, "line 15", "conflicting"),
      shell("echo new > made.txt"),
      save,
      mcp("timeline", {}),
      mcp("snapshot", { message: "through MCP" }),
    ]);

    assert.is(repo.read("a.txt"), numberedLines(40, { 35: "clean" }));
    assert.is(firstHeardAfter(heard, /Rename the widget.*does not collide/), 1, "the note");
    assert.is(firstHeardAfter(heard, /would cause a merge conflict.*Rename the widget/), 2, "the refusal");
    const { entries } = repo.json("timeline");
    const entry = (words) => entries.find((each) => each.words?.includes(words));
    assert.is(
      firstHeardAfter(heard, new RegExp(entry("saved by name").id.slice(0, 8))),
      name === "codex" ? 4 : 5,
      "the MCP answer",
    );

    const turn = entry("Tidy the list");
    assert.equal([turn.cause, turn.edited], ["turn-end", ["a.txt", "made.txt"]]);
    assert.is(repo.storeGit("show", `${turn.revision}:made.txt`), "new");
    assert.match(turn.actor, new RegExp(`^${name}:`));
    assert.is(entry("through MCP").actor, turn.actor, "hooks and MCP calls are one actor");
    assert.not.match(repo.ok("status"), `${name}:`, "its holds end with it");
    repo.ok("client", "doctor", name);
    repo.ok("undo", turn.id);
    assert.is(repo.git("status", "--porcelain"), "");

    repo.ok("uninstall", "--yes");
    const home = homeOf(sandbox);
    for (const [path, text] of Object.entries(settings)) assert.is(home.read(path), text);
    for (const path of wired) assert.not.match(home.sh(`cat '${path}' || true`), "skein.cjs");
  });

  test(`${name}: project-level settings work too`, async (sandbox) => {
    const { repo, file } = contestedRepository(sandbox, name, "--project");
    const heard = await runSession(name, repo, "Tidy the list", [
      read(file),
      edit(file, "line 15", "conflicting"),
      mcp("snapshot", { message: "through MCP" }),
      save,
    ]);
    assert.is(firstHeardAfter(heard, /would cause a merge conflict/), 1);
    assert.is(repo.read("a.txt"), numberedLines(40));
    assert.match(repo.ok("timeline"), /saved by name.*through MCP/s);
  });

  // Codex's subagents run beside their parent, which one script cannot order; Gemini's look like their parent.
  if (delegate) {
    test(`${name}: a subagent may rework its parent's lines, in its parent's turn`, async (sandbox) => {
      const { repo, file } = contestedRepository(sandbox, name);
      const subagent = [read(file), edit(file, "the parent's", "the subagent's"), () => undefined];
      const steps = [read(file), edit(file, "line 35", "the parent's"), delegate("Improve it"), ...subagent];
      await runSession(name, repo, "Tidy the list", steps);
      assert.is(repo.read("a.txt"), numberedLines(40, { 35: "the subagent's" }));
      repo.ok("undo");
      assert.is(repo.git("status", "--porcelain"), "");
    });
  }

  test(`${name}: editing goes on when Skein is gone`, async (sandbox) => {
    const { repo, file, wired } = contestedRepository(sandbox, name);
    for (const path of wired)
      writeFileSync(path, readFileSync(path, "utf8").replaceAll(SKEIN, `/gone${SKEIN}`));
    const large = "x".repeat(100_000);
    await runSession(name, repo, "Tidy the list", [
      read(file),
      edit(file, "line 15", large),
      shell("echo new > made.txt"),
    ]);
    assert.ok(repo.read("a.txt") === numberedLines(40, { 15: large }) && repo.exists("made.txt"));
  });
}

test.run();
