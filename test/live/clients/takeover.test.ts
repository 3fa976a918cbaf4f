import * as assert from "uvu/assert";
import { homeOf } from "../../support/home.ts";
import { numberedLines } from "../../support/sandbox.ts";
import { sandboxSuite } from "../../support/suite.ts";
import { DRIVERS, runSession, startClient } from "./drivers.ts";
import { startModel } from "./model.ts";
import { CHOSEN } from "./packages.ts";

const test = sandboxSuite("a takeover in a real client");

for (const name of CHOSEN.filter((each) => ["claude", "codex"].includes(each))) {
  const { read, edit, shell, mcp, settings, launch } = DRIVERS[name];

  test(`${name}: an agent is killed mid-task; the next is briefed, takes over and gets its files`, async (sandbox) => {
    homeOf(sandbox).writeAll(settings);
    const repo = sandbox.gitRepository("repo", { "a.txt": numberedLines(10) });
    repo.ok("quickstart", "--yes", name);
    const file = repo.path("a.txt");
    const model = await startModel([
      mcp("work_start", { title: "Rename the lines", key: "rename" }),
      read(file),
      edit(file, "line 2", "second"),
      mcp("work_checkpoint", { summary: "Line 2 is done", next: "Go on to line 9" }),
      edit(file, "line 5", "fifth"),
      shell("echo notes > notes.txt"),
      // The whole group, since Codex runs under a launcher.
      () => void process.kill(-first.child.pid, "SIGKILL"),
    ]);
    const { args, env } = launch(model.url, "Rename the lines", repo);
    const first = startClient(name, repo, args, { env, detached: true });
    assert.is((await first.done.finally(model.stop)).signal, "SIGKILL");
    assert.is(model.heard.length, 7);

    const there = repo.worktree("there");
    const moved = there.path("a.txt");
    const heard = await runSession(name, there, "Carry on", [
      shell("true"),
      // Codex's shell cannot write the store.
      ...(name === "codex"
        ? [mcp("work_takeover", { work: "w1" }), (heard) => shell(/skein work apply \w+/.exec(heard)[0])]
        : [shell("skein work takeover w1")]),
      read(moved),
      edit(moved, "line 9", "ninth"),
      mcp("work_checkpoint", { summary: "All done", kind: "finish" }),
    ]);
    assert.match(
      heard[0],
      /Left: w1 .*Rename the lines.*paused.*Line 2 is done.*Go on to line 9.*work takeover w1/,
    );
    assert.match(heard[1], /Brought 2 files \(2 edited after the last checkpoint\)|later\W+2,/);
    assert.is(there.read("a.txt"), numberedLines(10, { 2: "second", 5: "fifth", 9: "ninth" }));
    assert.is(there.read("notes.txt"), "notes\n");
    const { events } = repo.json("work", "show", "w1");
    assert.equal(
      events.map(({ kind }) => kind),
      ["start", "progress", "pause", "takeover", "finish"],
    );
  });
}

test.run();
