import { chmodSync, readFileSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import * as assert from "uvu/assert";
import { holds } from "../support/property.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("restore");

test("a file that became ignored after the snapshot survives", (sandbox) => {
  const repo = sandbox.repository({ a: "1" });
  const snapshot = repo.ok("snapshot");
  repo.writeAll({ ".gitignore": "data/\n", "data/db": "precious" }).ok("restore", snapshot);
  assert.equal([repo.read("data/db"), repo.exists(".gitignore")], ["precious", false]);
});

test("a file that the snapshot left out survives too", (sandbox) => {
  const repo = sandbox.repository({ ".gitignore": "data/\n" }).write("data/db", "precious");
  const snapshot = repo.ok("snapshot");
  repo.remove(".gitignore").ok("restore", snapshot);
  assert.equal([repo.read("data/db"), repo.exists(".gitignore")], ["precious", true]);
});

test("HEAD, refs and the index are untouched, and the restore can be undone", (sandbox) => {
  const repo = sandbox.repository({ a: "1" });
  const snapshot = repo.ok("snapshot");
  repo.writeAll({ a: "2", b: "new" }).commit().write("unsaved", "only here");
  const gitState = () => [
    repo.git("show-ref", "--head"),
    repo.read(".git/HEAD"),
    readFileSync(repo.path(".git/index"), "hex"),
  ];
  const before = gitState();
  assert.match(repo.ok("restore", "--dry-run", snapshot), "Would restore 3 files");
  assert.ok(repo.exists("b"));
  repo.ok("restore", snapshot.slice(0, 6));
  assert.equal([repo.read("a"), repo.exists("b"), repo.exists("unsaved")], ["1", false, false]);
  repo.ok("undo");
  assert.equal([repo.read("a"), repo.read("b"), repo.read("unsaved")], ["2", "new", "only here"]);
  assert.equal(gitState(), before);
});

test("paths select what is restored, and one that names nothing is an error", (sandbox) => {
  const repo = sandbox.repository({ "d/a": "1", "d/b": "1", dd: "1" });
  const snapshot = repo.ok("snapshot");
  repo.writeAll({ "d/a": "2", "d/c": "2", dd: "2" }).at("d").ok("restore", snapshot, ".");
  assert.equal([repo.read("d/a"), repo.exists("d/c"), repo.read("dd")], ["1", false, "2"]);
  assert.is(JSON.parse(repo.skein("restore", "--json", snapshot, "typo").stderr).error_kind, "missing_path");
});

test("an ignored file that is about to be replaced is stored first", (sandbox) => {
  const repo = sandbox.repository({ a: "1" }).write("out", "old");
  const snapshot = repo.ok("snapshot");
  const { saved } = repo
    .writeAll({ ".git/info/exclude": "out\n", out: "never snapshotted" })
    .json("restore", snapshot);
  assert.is(repo.read("out"), "old");
  repo.ok("restore", saved);
  assert.is(repo.read("out"), "never snapshotted");
});

test("a directory of unstored files is never replaced", (sandbox) => {
  const repo = sandbox.repository({ a: "1" }).write("x", "a file");
  const snapshot = repo.ok("snapshot");
  const { status, stderr } = repo
    .remove("x")
    .writeAll({ "x/.env": "secret", a: "2" })
    .skein("restore", snapshot);
  assert.is(status, 1);
  assert.match(stderr, "x/.env is in the way of x; nothing was written");
  assert.equal([repo.read("x/.env"), repo.read("a")], ["secret", "2"]);
});

test("nothing is written through a link that took a directory's place", (sandbox) => {
  const repo = sandbox.repository({ "d/f": "inside" });
  const outside = sandbox.directory("outside", { f: "outside" });
  const snapshot = repo.ok("snapshot");
  symlinkSync(outside.root, repo.remove("d").path("d"));
  repo.ok("restore", snapshot);
  assert.equal([repo.read("d/f"), outside.read("f")], ["inside", "outside"]);
  repo.ok("undo");
  assert.equal([readlinkSync(repo.path("d")), outside.read("f")], [outside.root, "outside"]);
});

test("a private file stays private", (sandbox) => {
  const repo = sandbox.repository({ a: "1" });
  const snapshot = repo.ok("snapshot");
  repo.write("a", "2", 0o600).ok("restore", snapshot);
  assert.is(statSync(repo.path("a")).mode & 0o777, 0o600);
});

test("an unwritable file fails the restore with nothing changed", (sandbox) => {
  const repo = sandbox.repository({ a: "1", "locked/b": "1", z: "1" });
  const snapshot = repo.ok("snapshot");
  repo.writeAll({ a: "2", "locked/b": "2", z: "2" });
  for (const [path, locked, open] of [
    ["locked/b", 0o444, 0o644],
    ["locked", 0o555, 0o755],
  ]) {
    chmodSync(repo.path(path), locked);
    const { status, stderr } = repo.unprivileged("restore", snapshot);
    assert.is(status, 2);
    assert.match(stderr, "cannot write locked/b (EACCES); nothing was written");
    assert.equal(
      ["a", "locked/b", "z"].map((each) => repo.read(each)),
      ["2", "2", "2"],
    );
    chmodSync(repo.path(path), open);
  }
});

test("a write that fails midway is rolled back", (sandbox) => {
  const repo = sandbox.repository({ a: "1", m: "1", z: "1" });
  const snapshot = repo.ok("snapshot");
  const failing = `const fs = require("fs"), rename = fs.rename;
    fs.rename = (from, to, done) => rename(from, String(to).endsWith("/repo/m") ? "/nonexistent/m" : to, done);`;
  const env = {
    NODE_OPTIONS: `--require ${sandbox.directory("preload", { "fail.cjs": failing }).path("fail.cjs")}`,
  };
  const { status, stderr } = repo
    .writeAll({ a: "2", m: "2", z: "2", extra: "2" })
    .skein("restore", snapshot, { env });
  assert.is(status, 2);
  assert.match(stderr, "everything was put back");
  assert.equal(
    ["a", "m", "z", "extra"].map((each) => repo.read(each)),
    ["2", "2", "2", "2"],
  );
});

test("reading needs no write access", (sandbox) => {
  const repo = sandbox.repository({ a: "1\n" });
  repo.ok("snapshot");
  repo.write("a", "2\n").sh("rm -r .git/skein/state && chmod -R a-w .git");
  assert.match(repo.unprivileged("diff").stdout, "-1\n+2\n");
  assert.match(repo.unprivileged("timeline").stdout, "manual");
  assert.is(repo.unprivileged("status").status, 0);
  assert.is(repo.unprivileged("snapshot").status, 2);
});

test("any tree restores over any other, and diff prints what Git does", async (sandbox) => {
  const repo = sandbox.repository();
  const path = fc
    .array(fc.constantFrom("a", "b", "é c"), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join("/"));
  const files = fc.array(fc.tuple(path, fc.constantFrom("one\n", "one\ntwo", "", "executable", "link")), {
    maxLength: 6,
  });
  const lay = (entries) => {
    repo.sh('rm -rf a b "é c"');
    const placed = [];
    for (const [name, content] of entries) {
      if (placed.some((other) => `${name}/`.startsWith(`${other}/`) || other.startsWith(`${name}/`)))
        continue;
      placed.push(name);
      repo.write(name, content, content === "executable" ? 0o755 : 0o644);
      if (content === "link") symlinkSync("..", repo.remove(name).path(name));
    }
    return repo.json("snapshot");
  };
  await holds(
    fc.property(files, files, (first, second) => {
      const [wanted, current] = [lay(first), lay(second)];
      const patch = repo.skein("diff", current.revision, wanted.revision).stdout;
      assert.is(
        patch,
        repo.run("git", [`--git-dir=${repo.store}`, "diff", "--no-renames", current.tree, wanted.tree])
          .stdout,
      );
      repo.ok("restore", wanted.revision);
      assert.is(repo.ok("snapshot"), wanted.revision);
    }),
    8,
  );
});

test.run();
