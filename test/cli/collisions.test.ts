import { readdirSync, rmSync } from "node:fs";
import fc from "fast-check";
import * as assert from "uvu/assert";
import { branchyRepository, pairwiseConflicts, reportedConflicts } from "../support/branches.ts";
import { SEED } from "../support/property.ts";
import { numberedLines, PROJECT } from "../support/sandbox.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("collisions");
const lines = (replaced) => numberedLines(30, replaced);
const start = (sandbox, ...flags) =>
  sandbox.gitRepository("repo", { a: lines(), b: lines({ 30: "b" }) }, ...flags);

function branch(repo, name, files, from = "main") {
  repo.git("checkout", "-q", "-B", name, from);
  repo.writeAll(files).commit(name).git("checkout", "-q", "main");
}

function rows(repo, ...args) {
  return repo
    .json("collisions", ...args)
    .collisions.map(
      ({ kind, left, right, shared, conflicts }) =>
        `${kind} ${left} ${right} ${kind === "conflict" ? conflicts : shared}`,
    );
}

test("agrees with git merge-tree on every pair of random branches", (sandbox) => {
  const branches = Number(process.env.SKEIN_TEST_BRANCHES ?? 30);
  const repo = branchyRepository(sandbox, "repo", { branches, files: 60, seed: SEED });
  const report = repo.json("collisions");
  assert.is(report.items.length, branches);
  assert.equal(
    reportedConflicts(report),
    pairwiseConflicts(
      repo,
      report.items.map(({ name }) => name),
    ),
  );
  assert.ok(report.collisions.some(({ merge }) => merge === "clean"));
});

test("finds the conflicts that have no file in common", (sandbox) => {
  const repo = sandbox.gitRepository("repo", { "old/a": lines() });
  repo.sh("git checkout -qb moves; git mv old new; git commit -qm move; git checkout -q main");
  branch(repo, "adds", { "old/b": "b\n" });
  branch(repo, "file", { thing: "file\n" });
  branch(repo, "folder", { "thing/inside": "folder\n" });
  assert.equal(reportedConflicts(repo.json("collisions")), ["adds moves", "file folder"]);
});

test("agrees with git merge-tree when every branch edits one repetitive file", (sandbox) => {
  const repo = sandbox.gitRepository("repo", { busy: "" });
  const line = fc.constantFrom("a\n", "b\n", "}\n", "\n", "  c\n");
  const edit = fc.tuple(fc.noBias(fc.nat(40)), fc.nat(2), fc.array(line, { minLength: 1, maxLength: 3 }));
  const [text] = fc.sample(fc.array(fc.noBias(line), { minLength: 40, maxLength: 40 }), {
    seed: SEED,
    numRuns: 1,
  });
  repo.write("busy", text.join("")).commit();
  for (const [at, [where, removed, added]] of fc.sample(edit, { seed: SEED, numRuns: 16 }).entries())
    branch(repo, `b${at}`, { busy: text.toSpliced(where, removed, ...added).join("") });
  for (const attributes of ["", "busy -merge\n"]) {
    const report = repo.write(".git/info/attributes", attributes).json("collisions");
    assert.equal(
      reportedConflicts(report),
      pairwiseConflicts(
        repo,
        report.items.map(({ name }) => name),
      ),
    );
  }
});

test("tells conflicts from shared files, with no store, and exits 0", (sandbox) => {
  const repo = start(sandbox, "--object-format=sha256");
  branch(repo, "one", { a: lines({ 3: "one" }) });
  branch(repo, "two", { a: lines({ 3: "two" }) });
  branch(repo, "far", { a: lines({ 20: "far" }) });
  branch(repo, "apart", { b: "apart\n" });
  assert.is(repo.ok("collisions"), "conflict   one  two  a\nsame-file  far  one  a\nsame-file  far  two  a");
  assert.equal(rows(repo, "--conflicts"), ["conflict one two a"]);
  assert.equal(rows(repo, "two"), ["conflict two one a", "same-file two far a"]);
  assert.is(
    JSON.parse(repo.ok("collisions", "--request", "-", { input: '{"branches":["apart"]}' })).collisions
      .length,
    0,
  );
});

test("merges uncommitted work as Git would commit it, and changes nothing", (sandbox) => {
  const repo = start(sandbox).write(".gitattributes", "* text=auto\n").commit();
  repo.git("config", "core.splitIndex", "true");
  const [crlf, moved] = [repo.worktree("crlf"), repo.worktree("moved")];
  crlf.write("a", lines({ 3: "crlf" }).replaceAll("\n", "\r\n")).write("néw file", "crlf\n");
  moved.remove("a").write("renamed", lines({ 20: "moved" }));
  repo.git("worktree", "add", "-q", "--detach", "nested");
  repo.at("nested").write("néw file", "nested\n");
  repo.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch ran\n", 0o755);
  const listing = () => repo.sh("find .. -type f -exec cksum {} + | sort");
  const before = listing();
  assert.equal(rows(repo), [`conflict crlf ${repo.path("nested")} néw file`, "same-file crlf moved a"]);
  assert.is(listing(), before);
  assert.equal(readdirSync(sandbox.env.TMPDIR), []);
  assert.equal(rows(moved, "HEAD"), ["same-file moved crlf a"]);
  assert.equal(rows(repo, "--committed"), []);
});

test("leaves out merged, squashed, rebased, idle and unrelated branches", (sandbox) => {
  const repo = start(sandbox);
  for (const [at, name] of ["merged", "squashed", "rebased", "rewritten", "live"].entries())
    branch(repo, name, { a: lines({ [at * 5 + 1]: name }) });
  branch(repo, "rewritten", { c: "c\n" }, "rewritten");
  repo.sh(`git merge -q --no-ff merged; git cherry-pick -x rebased
    for name in squashed rewritten; do git merge -q --squash $name; git commit -qm squash; done
    git checkout -q --orphan unrelated; git commit -qm root
    git checkout -qb idle main; echo idle >> a; GIT_COMMITTER_DATE='2001-01-01 00:00' git commit -qam old; git checkout -q main`);
  repo.write("a", repo.read("a").replace("rewritten", "again")).commit();
  const { items, excluded } = repo.json("collisions");
  assert.equal(
    items.map(({ name }) => name),
    ["live"],
  );
  assert.equal(
    excluded.map(({ name, reason }) => `${name}:${reason}`).join(" "),
    "idle:idle merged:merged rebased:merged rewritten:merged squashed:merged unrelated:unrelated",
  );
  assert.equal(rows(repo, "idle"), ["same-file idle live a"]);
  assert.equal(rows(repo, "--idle", "99999d"), ["same-file idle live a"]);
});

test("stacked branches collide only in what they did after parting", (sandbox) => {
  const repo = start(sandbox);
  branch(repo, "lower", { a: lines({ 3: "lower" }), c: "c\n" });
  branch(repo, "quiet", { d: "d\n" }, "lower");
  branch(repo, "reverts", { a: lines() }, "lower");
  branch(repo, "rewords", { a: lines({ 3: "rewords" }) }, "lower");
  assert.equal(rows(repo), ["conflict reverts rewords a"]);
});

test("a conflict with the base is reported once, and the base's renames are followed", (sandbox) => {
  const repo = start(sandbox);
  branch(repo, "stale", { a: lines({ 3: "stale" }), c: "same\n" });
  branch(repo, "old-name", { b: lines({ 9: "old", 30: "b" }) });
  repo.git("mv", "b", "renamed");
  repo.write("a", lines({ 3: "main" })).commit();
  branch(repo, "new-name", { renamed: lines({ 9: "new", 30: "b" }) });
  branch(repo, "fresh", { a: lines({ 3: "main", 20: "fresh" }), c: "same\n" });
  assert.equal(rows(repo), [
    "conflict stale main a",
    "conflict new-name old-name renamed",
    "same-file fresh stale a,c",
  ]);
});

test("a branch with two merge bases is charged with its own files only", (sandbox) => {
  const repo = start(sandbox);
  branch(repo, "left", { a: "left\n" });
  branch(repo, "right", { b: "right\n" });
  repo.sh("git checkout -qb topic left; git merge -q right; git checkout -q main; git merge -q left right");
  branch(repo, "topic", { c: "topic\n" }, "topic");
  branch(repo, "later", { a: "later\n", b: "later\n" });
  assert.equal(rows(repo), []);
});

test("takes the base from origin, and other people's branches on request", (sandbox) => {
  const origin = start(sandbox);
  branch(origin, "theirs", { a: lines({ 3: "theirs" }) });
  branch(origin, "mine", { a: lines({ 3: "mine" }) });
  origin.git("clone", "-q", ".", "../clone");
  const clone = origin.at("../clone");
  clone.git("branch", "-q", "mine", "origin/mine");
  assert.is(clone.json("collisions").base.name, "origin/main");
  assert.equal(rows(clone), []);
  assert.equal(rows(clone, "-r"), ["conflict mine origin/theirs a"]);
  branch(clone, "mine", { a: lines({ 3: "amended" }) });
  assert.equal(rows(clone, "-r", "mine"), ["conflict mine origin/theirs a"]);
});

test("what cannot be compared is named, and the rest still is", (sandbox) => {
  const repo = start(sandbox);
  for (const name of ["broken", "one", "two"]) branch(repo, name, { a: lines({ 3: name }) });
  const blob = repo.git("rev-parse", "broken:a");
  repo.remove(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`).write("huge", Buffer.alloc(17 * 2 ** 20));
  rmSync(repo.worktree("gone").root, { recursive: true });
  const { collisions, warnings } = repo.json("collisions");
  assert.equal(
    collisions.map(({ merge }) => merge),
    ["conflict", "error", "error"],
  );
  assert.match(warnings.join(), /large untracked files .* huge$/);
  assert.match(repo.ok("collisions"), /^unknown +broken +one +git merge-tree failed: fatal/m);
});

test("bad input and too many branches get an error that names the cause", (sandbox) => {
  const repo = start(sandbox, "-b", "trunk");
  const errorOf = (place, ...args) => JSON.parse(place.skein("collisions", "--json", ...args).stderr);
  assert.match(errorOf(repo).hint, "--base");
  for (const base of ["nope", "--all", "trunk\ntrunk"])
    assert.match(errorOf(repo, "--base", base).error, "names no commit");
  assert.match(errorOf(repo, "--base", "trunk", "nope").error, '"nope" is not a branch');
  assert.match(errorOf(sandbox.directory("plain")).error, "not in a Git worktree");
  const crowded = branchyRepository(sandbox, "crowded", {
    branches: 201,
    files: 400,
    seed: SEED,
    moves: false,
  });
  assert.is(errorOf(crowded).error_kind, "limit");
  assert.is(crowded.json("collisions", "b7").items.length, 201);
});

test("the pre-commit hook warns, is otherwise silent, and never stops a commit", (sandbox) => {
  const repo = start(sandbox);
  branch(repo, "other", { a: lines({ 3: "other" }) });
  repo.sh(`cp '${PROJECT}/hooks/pre-commit' .git/hooks/`);
  const mine = repo.worktree("mine");
  const commit = (edits) => {
    const { status, stderr } = mine.write("a", lines(edits)).run("git", ["commit", "-qam", "edit"]);
    assert.is(status, 0);
    assert.is(mine.git("status", "--porcelain"), "");
    return stderr;
  };
  assert.is(commit({ 20: "mine" }), "");
  assert.match(commit({ 3: "mine" }), /^warning: .*\nconflict +mine \(uncommitted\) +other +a\n$/);
  repo.git("branch", "-m", "main", "no-usual-base");
  assert.is(commit({ 3: "again" }), "");
});

test.run();
