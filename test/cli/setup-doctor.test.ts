import * as assert from "uvu/assert";
import { hideClients } from "../support/home.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("client doctor");

function doctor(repo, ...names) {
  const { status, stdout } = repo.skein("client", "doctor", "--json", ...names);
  const texts = (wanted) =>
    JSON.parse(stdout)
      .checks.filter(({ outcome }) => outcome === wanted)
      .map(({ subject, text }) => `${subject}: ${text}`);
  return { status, failed: texts("fail"), pending: texts("pending") };
}

test("a client passes only once it has itself run a hook", (sandbox) => {
  const home = hideClients(sandbox);
  const repo = sandbox.gitRepository("repo");
  assert.equal(doctor(repo).failed, [
    "skein: there is no store here, so hooks do nothing",
    "skein: no client is wired",
  ]);
  repo.ok("quickstart", "--yes", "claude");
  const waiting = { status: 3, failed: [], pending: ["claude: it has run no hook here since set-up"] };
  assert.equal([doctor(repo), doctor(repo)], [waiting, waiting]);

  const { command } = JSON.parse(home.read(".claude/settings.json")).hooks.SessionStart[0].hooks[0];
  repo.sh(command, {
    input: JSON.stringify({ hook_event_name: "SessionStart", session_id: "s", cwd: repo.root }),
  });
  assert.equal(doctor(repo), { status: 0, failed: [], pending: [] });

  home.write(".claude/settings.json", "{}");
  assert.equal(doctor(repo).failed, [`claude: hooks in ${home.path(".claude/settings.json")}: missing`]);
  repo.ok("client", "setup", "--yes");
  assert.equal(doctor(repo), waiting);
});

test("every client's hook command works, and what is in its way is named", (sandbox) => {
  const home = hideClients(sandbox).writeAll({
    ".claude/settings.json": "{} // mine",
    ".codex/config.toml": "[features]\nhooks = false\n",
    ".gemini/settings.json": '{"hooksConfig":{"disabled":["skein"]}}',
    ".gemini/trustedFolders.json": JSON.stringify({
      [sandbox.root]: "TRUST_FOLDER",
      [`${sandbox.root}/repo`]: "DO_NOT_TRUST",
    }),
    ".copilot/settings.json": '{"disableAllHooks":true}',
  });
  const repo = sandbox.gitRepository("repo", { ".claude/settings.json": '{"disableAllHooks":true}' });
  const { stderr } = repo.skein(
    "quickstart",
    "--yes",
    "claude",
    "codex",
    "gemini",
    "copilot",
    "vscode",
    "opencode",
    "cursor",
  );
  assert.match(stderr, /warning: Claude Code: .* is not strict JSON/);
  const { status, failed, pending } = doctor(repo);
  assert.is(status, 1);
  assert.equal(failed, [
    `claude: ${home.root}/.claude/settings.json is not strict JSON, so the client ignores all of it`,
    `claude: disableAllHooks in ${repo.root}/.claude/settings.json turns the hooks off`,
    `codex: features.hooks in ${home.root}/.codex/config.toml turns the hooks off`,
    `gemini: hooksConfig.disabled in ${home.root}/.gemini/settings.json turns the hooks off`,
    `copilot: disableAllHooks in ${home.root}/.copilot/settings.json turns the hooks off`,
  ]);
  assert.match(pending.join("\n"), /codex: these hooks are not approved.*gemini: the folder is not trusted/s);

  home.write(".cursor/mcp.json", "{");
  assert.match(doctor(repo, "cursor").failed[0], /mcp.json: line 1 is not valid JSON/);
});

test.run();
