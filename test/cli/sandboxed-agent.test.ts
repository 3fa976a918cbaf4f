import { cpSync, symlinkSync } from "node:fs";
import * as assert from "uvu/assert";
import { patchOf, recorded } from "../support/clients.ts";
import { hideClients, pictureOf } from "../support/home.ts";
import { withMcp } from "../support/mcp.ts";
import { sandboxSuite } from "../support/suite.ts";
import { addWorkspace, homeWorkspace } from "../support/workspaces.ts";

const test = sandboxSuite("an agent in a sandbox");

/** A turn of Codex's in which it adds a file from `workdir`. Returns what the hooks complained of. */
function turn(directory, workdir = directory.root) {
  const edit = {
    ...recorded("codex/PreToolUse.apply_patch.heredoc", directory),
    cwd: workdir,
    tool_input: { command: patchOf("*** Add File: new", "+x") },
  };
  const common = { session_id: edit.session_id, cwd: directory.root };
  return [{ ...common, hook_event_name: "UserPromptSubmit", prompt: "Add it" }, edit]
    .map((payload) => directory.skein("hook", "codex", { input: JSON.stringify(payload) }).stderr)
    .join("");
}

test("is served in a Git checkout and in a workspace", (sandbox) => {
  const repo = sandbox.repository({ a: "a" });
  for (const directory of [addWorkspace(repo, "work"), repo]) {
    assert.is(turn(directory), "");
    assert.match(directory.ok("status"), "codex:");
  }
});

test("cannot have hooks use a store that it has put among the files", (sandbox) => {
  const repo = sandbox.repository({ a: "a" });
  const { store } = repo;
  const nested = sandbox.repository({}, "repo/nested");
  const planted = [".skein", "sub/.skein"].map((path) => repo.at(path));
  for (const { root } of planted) cpSync(nested.store, root, { recursive: true });
  const watched = [...planted, nested.at(".git")];
  const before = watched.map(pictureOf);
  for (const workdir of ["", "sub", "nested"]) assert.is(turn(repo, repo.path(workdir)), "");
  assert.equal(watched.map(pictureOf), before);
  assert.match(repo.ok("--data-dir", store, "status"), "codex:");
});

test("is not served from a store that it can write, so links in one lead nowhere", async (sandbox) => {
  const home = homeWorkspace(sandbox, { a: "a" });
  const work = addWorkspace(homeWorkspace(sandbox, { a: "a" }, "tmp/project"), "work");
  const outside = sandbox.directory("outside");
  for (const name of ["live", "daemon"]) symlinkSync(outside.root, home.path(".skein", name));
  sandbox.allowDaemon();
  for (const directory of [home, work]) {
    assert.match(turn(directory), "the agent's sandbox can write the store");
    await withMcp(directory, { name: "codex-mcp-client" }, async (call) =>
      assert.match((await call("start", { task: "Add it" })).error, "sandbox can write the store"),
    );
  }
  assert.is(outside.sh("ls -A"), "");
});

test("set-up and doctor say what lets the sandbox write the store", (sandbox) => {
  const home = hideClients(sandbox);
  const plain = homeWorkspace(sandbox, { a: "a" });
  assert.match(
    plain.skein("quickstart", "--yes", "codex").stderr,
    /sandbox can write the store.*workspace create/,
  );
  const repo = sandbox.repository({ a: "a" });
  const config = home.read(".codex/config.toml");
  const doctor = (root) => {
    home.write(".codex/config.toml", `sandbox_workspace_write.writable_roots = ["${root}"]\n${config}`);
    return repo.skein("client", "doctor", "codex").stdout;
  };
  for (const root of [repo.store, `${repo.store}/live`, sandbox.root])
    assert.match(doctor(root), "lets the sandbox write the store");
  assert.not.match(doctor(repo.root), "lets the sandbox write the store");
});

test.run();
