import { readFileSync } from "node:fs";
import * as assert from "uvu/assert";
import { attestedRepository, cloneOf, POLICY, verdictOf } from "../support/attested-repository.ts";
import { PROJECT } from "../support/sandbox.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("attestations in notes");
const FLAKY = { "test.sh": '! test -e "$HOME/broken"\n' };

function guardedServer(sandbox) {
  const repo = attestedRepository(sandbox, { files: FLAKY });
  const server = sandbox.directory("server.git");
  server.git("init", "-q", "--bare");
  server.write("hooks/pre-receive", readFileSync(`${PROJECT}/hooks/pre-receive`), 0o755);
  repo.git("remote", "add", "origin", server.root);
  repo.git("push", "-q", "origin", "main");
  /** What the server said, if it refused. */
  const push = (...refs) => {
    const { status, stderr } = repo.run("git", ["push", "-q", "origin", ...refs]);
    return status === 0 ? "accepted" : stderr;
  };
  return { repo, server, push };
}

test("the pre-receive hook admits only an attested tip to a protected branch", (sandbox) => {
  const { repo, server, push } = guardedServer(sandbox);
  repo.write("a", "1").commit();
  assert.match(push("main"), /pending +test/);
  assert.is(push("main:topic"), "accepted");
  repo.ok("attest", "run");
  assert.is(push("main", "refs/notes/skein"), "accepted");
  assert.is(server.git("rev-parse", "main"), repo.git("rev-parse", "main"));
  assert.match(push("+main~1:main"), "can only move forwards");
  assert.match(push(":refs/notes/skein"), "cannot be deleted");

  repo.ok("attest", "init", "--key", "own");
  repo.commit().ok("attest", "run", "--key", "own", "--base", "HEAD");
  repo.ok("attest", "push");
  assert.match(push("main"), "does not trust the key");
  server.git("config", "skein.protected", "release/*");
  assert.match(push("main:refs/heads/release/1"), "does not trust the key");
  repo.git("rm", "-q", POLICY);
  repo.commit();
  assert.match(push("main:refs/heads/release/1"), /pending +test/);
  assert.not(server.exists("skein"));
});

test("a server whose default branch does not exist says so, and admits nothing", (sandbox) => {
  const { repo, server, push } = guardedServer(sandbox);
  server.git("symbolic-ref", "HEAD", "refs/heads/master");
  repo.write("a", "1").commit();
  assert.match(push("main"), "refs/heads/master, does not exist");
});

test("a failure that reached the server cannot be taken back", (sandbox) => {
  const { repo, push } = guardedServer(sandbox);
  repo.write("a", "1").commit().ok("attest", "run", "-o", "../pass");
  repo.write("../home/broken", "");
  assert.is(repo.skein("attest", "run", "--again").status, 1);
  repo.ok("attest", "push");
  repo.git("notes", "--ref=skein", "add", "-f", "-F", "../pass");
  assert.is(verdictOf(repo), "0 passed");
  assert.is(push("refs/notes/skein"), "accepted");
  assert.match(push("main"), /fail +test/);
});

test("clones that attest one commit at once keep each other's attestations", (sandbox) => {
  const { repo, server } = guardedServer(sandbox);
  const other = cloneOf(server, "other");
  assert.not(other.json("attest", "fetch").found);
  repo.ok("attest", "run");
  // As on a machine where Git has no name for its user.
  sandbox.directory("home").write(".gitconfig", "[user]\nuseConfigOnly = true\n").write("broken", "");
  assert.is(other.skein("attest", "run").status, 1);
  repo.ok("attest", "push");
  other.ok("attest", "push");
  repo.ok("attest", "fetch");
  assert.is(repo.git("notes", "--ref=skein", "show").split("\n").length, 2);
  assert.is(verdictOf(repo), "1 failed");
  assert.is(repo.git("for-each-ref", "--format=%(refname)", "refs/notes"), "refs/notes/skein");
  assert.match(repo.skein("attest", "push", "../absent").stderr, "git push failed");
});

test("a note is found once Git has spread the notes over directories", (sandbox) => {
  const repo = attestedRepository(sandbox);
  const commit = (ref, rest) => `commit ${ref}\ncommitter T <t@example.invalid> 1 +0000\ndata 0\n${rest}\n`;
  const marks = Array.from({ length: 300 }, (_, at) => at + 1);
  const commits = marks.map((mark) => commit(`refs/heads/filler\nmark :${mark}`, ""));
  const notes = commit("refs/notes/skein", marks.map((mark) => `N inline :${mark}\ndata 1\nx\n`).join(""));
  repo.git("fast-import", "--quiet", { input: commits.join("") + notes });
  repo.ok("attest", "run");
  assert.match(repo.git("ls-tree", "refs/notes/skein"), /^040000 tree/);
  assert.is(verdictOf(repo), "0 passed");
});

test.run();
