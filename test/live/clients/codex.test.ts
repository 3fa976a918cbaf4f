import { createInterface } from "node:readline";
import * as assert from "uvu/assert";
import { homeOf } from "../../support/home.ts";
import { sandboxSuite } from "../../support/suite.ts";
import { DRIVERS, runSession, startClient } from "./drivers.ts";
import { CHOSEN } from "./packages.ts";

const test = sandboxSuite("Codex's sandbox and approvals");
const { settings, shell } = DRIVERS.codex;
const testCodex = (name, body) => test.needing("codex in CLIENTS", CHOSEN.includes("codex"), name, body);

testCodex(
  "the store stays closed to the shell of a checkout and of a worktree, and the error names the MCP tool",
  async (sandbox) => {
    homeOf(sandbox).writeAll(settings);
    const repo = sandbox.gitRepository("repo");
    repo.ok("quickstart", "--yes", "codex");
    const [{ id }] = repo.json("timeline").entries;
    for (const checkout of [repo, repo.worktree("worktree")]) {
      const steps = [shell("skein snapshot -m 'from the shell'"), shell("skein timeline --all")];
      const [refusal, listing] = await runSession("codex", checkout, "Save it", steps);
      assert.match(refusal, /cannot be written from here.*the tool `snapshot` of the MCP server/);
      assert.match(listing, id.slice(0, 8));
    }
    assert.not.match(repo.ok("timeline", "--all"), "from the shell");
  },
);

async function listHooks(repo) {
  const { child, done } = startClient("codex", repo, ["app-server"], { input: null });
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
    { id: 2, method: "hooks/list", params: { cwds: [repo.root] } },
  ];
  child.stdin.write(requests.map((request) => `${JSON.stringify(request)}\n`).join(""));
  for await (const line of createInterface({ input: child.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    child.stdin.end();
    await done;
    return result.data[0];
  }
}

testCodex("doctor agrees with Codex on which hooks are approved", async (sandbox) => {
  const home = homeOf(sandbox).writeAll({
    ".codex/config.toml": settings[".codex/config.toml"].replace(/^model_provider.*\n/m, ""),
    ".codex/hooks.json": JSON.stringify({
      hooks: { Stop: [{ hooks: [{ type: "command", command: "true" }] }] },
    }),
  });
  const repo = sandbox.gitRepository("repo");
  repo.ok("quickstart", "--yes", "codex");
  const { hooks, warnings, errors } = await listHooks(repo);
  assert.equal(
    [warnings, errors, hooks.filter(({ trustStatus }) => trustStatus !== "untrusted")],
    [[], [], []],
  );

  const approvals = hooks
    .filter(({ key }) => !key.endsWith(":stop:1:0"))
    .map(({ key, currentHash }) => `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
  home.write(".codex/config.toml", home.read(".codex/config.toml") + approvals.join(""));
  const left = (await listHooks(repo)).hooks.filter(({ trustStatus }) => trustStatus !== "trusted");
  assert.equal(
    left.map(({ eventName }) => eventName),
    ["stop"],
  );
  assert.match(repo.skein("client", "doctor", "codex").stdout, /Codex skips them: Stop\n/);
});

test.run();
