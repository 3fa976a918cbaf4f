import * as assert from "uvu/assert";
import { runningLocalHub, stopLocalHub } from "../../lib/setup/local-hub.ts";
import { TestHub } from "../support/hub.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("quickstart with a hub");
const hubCheck = (repo) =>
  JSON.parse(repo.skein("client", "doctor", "--json").stdout).checks.find(({ text }) =>
    /the hub at/.test(text),
  );

test("a local hub is started once, comes back with its work, and stops with its last store", async (sandbox) => {
  const [one, two] = ["one", "two"].map((name) => sandbox.gitRepository(name, { file: "" }));
  const join = (repo) => repo.json("quickstart", "--yes", "--hub", "local").connection;
  try {
    one.ok("quickstart", "--dry-run", "--hub", "local");
    assert.not(runningLocalHub(sandbox.env));
    const { hub } = join(one);
    one.ok("work", "start", "--unclaimed", "Kept");
    await stopLocalHub(sandbox.env);
    assert.is(hubCheck(one).fix, "skein quickstart --hub local");
    assert.equal([join(one).hub, join(two).hub], [hub, hub]);
    assert.equal(
      [one, two].map((repo) => repo.json("work", "list").work.length),
      [1, 0],
    );

    assert.match(one.ok("uninstall", "--yes"), `Disconnect from ${hub}`);
    assert.equal([one.json("work", "list").work, Boolean(runningLocalHub(sandbox.env))], [[], true]);
    two.ok("uninstall", "--yes");
    assert.equal([two.exists(".git/skein"), runningLocalHub(sandbox.env)], [false, undefined]);
  } finally {
    await stopLocalHub(sandbox.env);
  }
});

test("an invitation on standard input joins a team's hub, and without one nothing changes", async (sandbox) => {
  const hub = await TestHub.start(sandbox);
  hub.top.ok("hub", "repo", "add", "shop");
  const input = hub.top.ok("hub", "member", "invite", "second");
  const repo = sandbox.gitRepository("shop", { file: "" });
  sandbox.env.HOME = sandbox.directory("second").root;
  const words = ["quickstart", "--yes", "--hub", `${hub.url}/`];
  assert.match(repo.skein(...words).stderr, "gave no invitation");
  assert.not(repo.exists(".git/skein"));
  assert.match(repo.ok(...words, { input }), `Connected to shop at ${hub.url}, as contributor.`);
  assert.is(hubCheck(repo).outcome, "pass");
});

test.run();
