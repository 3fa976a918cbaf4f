import * as assert from "uvu/assert";
import { hideClients, pictureOf } from "../support/home.ts";
import { sandboxSuite } from "../support/suite.ts";
import { addWorkspace, changesIn, filesIn, homeWorkspace } from "../support/workspaces.ts";

const test = sandboxSuite("quickstart and uninstall");

const SETTINGS = '{\n  "env": { "TOKEN": "sk-private-value" } // mine\n}\n';

function start(sandbox, files = { ".claude/settings.json": SETTINGS }) {
  return [hideClients(sandbox).writeAll(files), sandbox.gitRepository("repo", { a: "1\n" })];
}

test("quickstart wires what it detects, and uninstall leaves no trace", (sandbox) => {
  const [home, repo] = start(sandbox, { ".claude/settings.json": SETTINGS, ".codex/config.toml": "" });
  const before = [pictureOf(home), pictureOf(repo)];
  const result = repo.json("quickstart", "--yes");
  assert.equal(result.clients, ["claude", "codex"]);
  assert.is(repo.storeGit("show", `${result.revision}:a`), "1");
  assert.match(home.read(".claude/settings.json"), "hook claude");
  assert.not.match(home.read(".codex/config.toml"), "writable_roots");
  assert.equal(repo.json("quickstart").changes, []);
  assert.not.ok(repo.exists(".claude"));
  assert.match(repo.ok("uninstall", "--yes"), "Delete the store");
  assert.equal([pictureOf(home), pictureOf(repo)], before);
});

test("every client comes and goes at either level", (sandbox) => {
  const [home, repo] = start(sandbox, {});
  repo.write(".mcp.json", '{"mcpServers":{}}').commit();
  const before = [pictureOf(home), pictureOf(repo)];
  for (const level of [[], ["--project"]]) {
    const clients = ["claude", "codex", "gemini", "copilot", "vscode", "opencode", "cursor"];
    assert.is(repo.json("quickstart", "--yes", ...level, ...clients).changes.length, 12);
    repo.ok("uninstall", "--yes");
    assert.equal([pictureOf(home), pictureOf(repo)], before);
  }
});

test("without a terminal or --yes the changes are shown and not made", (sandbox) => {
  const [home, repo] = start(sandbox);
  const before = [pictureOf(home), pictureOf(repo)];
  const { status, stdout, stderr } = repo.skein("quickstart");
  assert.is(status, 2);
  assert.match(stdout, /Create a store.*\nChange .*settings.json \(hooks\)\n {2}\+ hooks.\{SessionStart,/);
  assert.match(stderr, "--yes");
  assert.is(repo.json("quickstart", "--dry-run", "--yes").applied, false);
  assert.equal([pictureOf(home), pictureOf(repo)], before);
});

test.needing("Linux's script", process.platform === "linux", "a terminal is asked", (sandbox) => {
  const [, repo] = start(sandbox);
  const answer = (input) => repo.run("script", ["-qec", "skein quickstart", "/dev/null"], { input }).status;
  assert.equal([answer("n\n"), repo.exists(".git/skein")], [1, false]);
  assert.equal([answer("y\n"), repo.exists(".git/skein")], [0, true]);
});

test("the user's settings are neither printed nor copied", (sandbox) => {
  const [home, repo] = start(sandbox);
  assert.not.match(repo.ok("quickstart", "--yes"), "sk-private");
  const holders = Object.entries(pictureOf(home)).filter(([, text]) => text.includes("sk-private"));
  assert.equal(Object.keys(Object.fromEntries(holders)), [".claude/settings.json"]);
});

test("settings changed since quickstart lose only Skein's entries", (sandbox) => {
  const [home, repo] = start(sandbox, { ".claude/settings.json": "{}" });
  repo.ok("quickstart", "--yes");
  const settings = JSON.parse(home.read(".claude/settings.json"));
  const mine = { type: "command", command: "skein hook claude" };
  settings.hooks.Stop[0].hooks.push(mine);
  settings.hooks.PreToolUse.unshift({ hooks: [mine] });
  home.write(".claude/settings.json", JSON.stringify({ ...settings, model: "x" }));
  home.write(".claude.json", JSON.stringify({ ...JSON.parse(home.read(".claude.json")), starts: 3 }));
  repo.ok("uninstall", "--yes");
  const hooks = { PreToolUse: [{ hooks: [mine] }], Stop: [{ hooks: [mine] }] };
  assert.is(home.read(".claude/settings.json"), JSON.stringify({ hooks, model: "x" }));
  assert.is(home.read(".claude.json"), '{"starts":3}');
});

test("a store that holds anything else is kept, with the way to delete it", (sandbox) => {
  hideClients(sandbox);
  const cases = [
    [(repo) => repo.write("a", "2\n"), "an earlier version of a"],
    [(repo) => repo.ok("snapshot", "-m", "mine"), "work recorded since"],
    [(repo) => repo.storeGit("config", "snapshot.maxFileSize", "1m"), "work recorded since"],
  ];
  for (const [index, [change, reason]] of cases.entries()) {
    const repo = sandbox.gitRepository(`repo${index}`, { a: "1\n" });
    repo.ok("quickstart", "--yes");
    change(repo);
    assert.match(repo.ok("uninstall", "--yes"), new RegExp(`${reason}.*\n.*rm -rf ${repo.store}`));
    repo.ok("timeline");
  }
  const earlier = sandbox.repository({ a: "1\n" });
  earlier.ok("quickstart", "--yes");
  assert.match(earlier.ok("uninstall", "--yes"), "quickstart did not create it");
});

test("user-level hooks stay until the last repository that wants them has gone", (sandbox) => {
  const [home, first] = start(sandbox, { ".codex/config.toml": 'model = "x"\n' });
  const before = pictureOf(home);
  const [second, third] = ["second", "third"].map((name) => sandbox.gitRepository(name));
  for (const repo of [first, second, third]) repo.ok("quickstart", "--yes");
  assert.match(first.ok("uninstall", "--yes"), `Kept codex wired, for ${second.store}`);
  assert.match(home.read(".codex/config.toml"), "[mcp_servers.skein]");
  third.remove(".");
  second.ok("uninstall", "--yes");
  assert.equal(pictureOf(home), before);
});

test("a malformed settings file stops everything, untouched", (sandbox) => {
  const [home, repo] = start(sandbox, {
    ".claude/settings.json": "{}",
    ".gemini/settings.json": '{\n"a" 1}',
  });
  const before = [pictureOf(home), pictureOf(repo)];
  const { status, stderr } = repo.skein("quickstart", "--yes");
  assert.is(status, 2);
  assert.match(stderr, /\.gemini\/settings.json: line 2 is not valid JSON \(colon expected\)/);
  assert.equal([pictureOf(home), pictureOf(repo)], before);
});

test("the home directory is not taken for a project", (sandbox) => {
  const [home] = start(sandbox);
  assert.match(home.skein("quickstart", "--yes").stderr, "is not a project");
  assert.not.ok(home.exists(".skein"));
});

test("quickstarts in several repositories at once lose no claim", async (sandbox) => {
  const home = hideClients(sandbox);
  const repos = [1, 2, 3, 4].map((number) => sandbox.gitRepository(`repo${number}`));
  await Promise.all(repos.map((repo) => repo.startSkein(["quickstart", "--yes", "codex"]).done));
  assert.equal(
    repos[0].json("uninstall", "--dry-run").kept.stores.sort(),
    repos.slice(1).map(({ store }) => store),
  );
  repos[0].ok("uninstall", "--all", "--yes");
  assert.not.ok(home.exists(".codex"));
});

test("project settings stay out of a workspace's checkpoints", (sandbox) => {
  hideClients(sandbox);
  const files = { a: "1\n", ".gemini/settings.json": "{}" };
  const work = addWorkspace(homeWorkspace(sandbox, files), "work");
  for (const command of [["quickstart"], ["client", "setup"]]) {
    const { stderr } = work.skein(...command, "--yes", "--project", "claude", "gemini");
    assert.match(stderr, ".gemini/settings.json is in the workspace's base");
  }
  assert.equal(filesIn(work), files);
  work.ok("quickstart", "--yes", "--project", "claude", "codex", "copilot", "vscode", "opencode", "cursor");
  assert.match(work.read(".mcp.json"), "skein");
  assert.equal(changesIn(work), ["added .skeinignore"]);
  work.ok("uninstall", "--yes");
  assert.equal(filesIn(work), files);
});

test.run();
