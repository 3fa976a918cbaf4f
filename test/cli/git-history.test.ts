import { readdirSync, writeFileSync } from "node:fs";
import * as assert from "uvu/assert";
import { GitServer } from "../support/forges/git-server.ts";
import { growHistory, oddHistory, ROT13, rawCommit, rawTree, withFilter } from "../support/git-histories.ts";
import { SEED } from "../support/property.ts";
import { seeded } from "../support/random-history.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("git import and export");
const refsOf = (repo) => repo.git("for-each-ref");
const failureOf = (repo, ...args) => {
  const { error_kind, error } = JSON.parse(repo.skein("--json", "git", ...args).stderr);
  return `${error_kind}: ${error}`;
};

function emptyStore(sandbox, name = "work") {
  const work = sandbox.directory(name);
  work.ok("init");
  return work;
}

for (const hash of ["sha1", "sha256"]) {
  test(`odd ${hash} objects get their ids back from the store alone`, (sandbox) => {
    // Git's fsck objects to them on both sides.
    sandbox.isDamaged = true;
    const source = oddHistory(sandbox, hash);
    const work = emptyStore(sandbox);
    const imported = work.json("git", "import", "--from", source.root, "--tags");
    assert.equal([imported.ref, imported.commits, imported.tags.length], ["refs/git/main", 4, 3]);
    assert.is(imported.revision === imported.commit, hash === "sha256");
    work.sh("rm -rf .skein/cache");
    work.ok("gc");
    work.ok("fsck");
    assert.is(
      work.ok("git", "export", "git/main", "--to=../out", "--branch=main", "--tags"),
      imported.commit,
    );
    const out = work.at("../out");
    assert.is(refsOf(out), refsOf(source));
    out.sh("git verify-pack objects/pack/*.idx");
    const listing = (repo) => repo.git("cat-file", "--batch-all-objects", "--batch-check");
    assert.is(listing(out), listing(source));
    assert.is(work.json("git", "import", "--from", source.root, "--tags").objects, 0);
  });
}

test("a random history is the same history in the store, in steps, whatever becomes of the cache", (sandbox) => {
  const source = sandbox.directory("source");
  source.git("init", "-q", "--bare");
  const work = emptyStore(sandbox);
  const random = seeded(SEED);
  const cache = work.path(".skein/cache/git-ids");
  const garble = () => {
    for (const name of readdirSync(cache).filter((each) => /\.(ldb|log)$/.test(each)))
      writeFileSync(`${cache}/${name}`, "garbage".repeat(999));
  };
  const gc = () => work.ok("gc");
  const mishaps = [
    [() => {}, () => work.remove(".skein/cache/git-ids")],
    [gc, () => {}],
    [garble, garble],
  ];
  for (const [beforeImport, beforeExport] of mishaps) {
    growHistory(source, random, 30);
    beforeImport();
    assert.is(work.json("git", "import", "--from=../source").commits, 30);
    beforeExport();
    const { commit, commits } = work.json("git", "export", "git/main", "--to=../out", "--branch=main");
    assert.equal([commit, commits], [source.git("rev-parse", "main"), 30]);
  }
  work.at("../out").git("fsck", "--strict");
  // Git's own conversion is the oracle for the ids in the store.
  const oracle = sandbox.directory("oracle");
  oracle.git("init", "-q", "--bare", "--object-format=sha256");
  oracle.sh("git -C ../source fast-export main | git fast-import --quiet");
  assert.is(work.ok("rev-parse", "git/main"), oracle.git("rev-parse", "main"));
  work.remove(".skein/cache/git-ids");
  const older = work.json("git", "import", "--from=../source", "main~7");
  assert.equal([older.revision, older.objects], [oracle.git("rev-parse", "main~7"), 0]);
});

test("history that gc has dropped is imported again, and a ref is not displaced unasked", (sandbox) => {
  const repo = sandbox.repository({ a: "1", "d/b": "2" });
  const first = repo.json("git", "import");
  repo.ok("update-ref", "-d", first.ref);
  repo.ok("gc", "--prune=now");
  sandbox.advanceClock(40 * 24 * 3600 * 1000);
  repo.ok("gc");
  assert.is(repo.skein("cat-file", "-e", first.revision).status, 1);
  repo.write("a", "3").commit();
  assert.is(repo.json("git", "import").commits, 2);

  repo.git("commit", "-q", "--amend", "-m", "rewritten");
  assert.match(failureOf(repo, "import"), /^conflict: refs\/git\/main is at/);
  assert.is(repo.ok("git", "import", "--force"), repo.ok("rev-parse", "git/main"));
});

test("shallow and partial clones are refused, and replacements are not followed", (sandbox) => {
  const source = sandbox
    .gitRepository("source", { a: "1" })
    .write("a", "2")
    .commit()
    .write("a", "3")
    .commit();
  source.git("config", "uploadpack.allowFilter", "true");
  const work = emptyStore(sandbox);
  work.git("clone", "-q", "--depth=1", `file://${source.root}`, "../shallow");
  work.git("clone", "-q", "--filter=blob:none", `file://${source.root}`, "../partial");
  assert.match(failureOf(work, "import", "--from=../shallow"), /^unsupported: .* is a shallow clone/);
  assert.match(failureOf(work, "import", "--from=../partial"), /^unsupported: .* is a partial clone/);
  const receipt = work.json("git", "snapshot", "--from=../shallow", "--dry-run");
  assert.equal(work.json("git", "snapshot", "--from=../partial"), receipt);

  source.git("replace", "--graft", "HEAD");
  source.git("replace", "HEAD:a", source.git("--no-replace-objects", "rev-parse", "HEAD~:a"));
  assert.is(work.json("git", "import", "--from=../source").commits, 3);
  assert.is(work.ok("cat-file", "blob", "git/main:a"), "3");
});

test("an export does not count on a commit that a broken fetch left without its files", (sandbox) => {
  const repo = sandbox.repository({ a: "1" });
  const { commit } = repo.json("git", "import");
  const out = sandbox.gitRepository("out", { other: "x" });
  out.git("hash-object", "-w", "-t", "commit", "--stdin", {
    input: `${repo.git("cat-file", "commit", commit)}\n`,
  });
  assert.is(repo.ok("git", "export", "git/main", "--to=../out", "--branch=copy"), commit);
  out.git("fsck", "--strict");

  repo.ok(
    "git",
    "export",
    repo.write("b", "2").ok("snapshot"),
    "--to=../new",
    "--branch=x",
    "--object-format=sha256",
  );
  assert.is(
    repo.at("../new").git("log", "--format=%T %an %s"),
    `${repo.json("snapshot").tree} Test Add a, b`,
  );
});

test("an object that could not get its id back is refused by name", (sandbox) => {
  const repo = sandbox.repository({ a: "1" });
  const [head, tree] = repo.git("rev-parse", "HEAD", "HEAD^{tree}").split("\n");
  const shouting = rawCommit(repo, tree, [head.toUpperCase()]);
  assert.match(failureOf(repo, "import", shouting), `bad_input: the commit ${shouting} cannot be converted`);
  const socket = rawTree(repo, ["140000 s", head]);
  assert.match(
    failureOf(repo, "import", rawCommit(repo, socket, [])),
    `the tree ${socket} cannot be converted`,
  );
  assert.match(failureOf(repo, "import", "--", "--all"), /^not_found/);
});

test("native revisions get an author and a message, once, and pass through Git's conversions", (sandbox) => {
  const repo = withFilter(sandbox.repository(), "secret", ROT13);
  repo.writeAll({ ".gitattributes": "*.s filter=secret\n*.txt eol=crlf\n", "a.s": "plain a\n" }).commit();
  const { revision: base, commit: head } = repo.json("git", "import");
  assert.is(repo.ok("cat-file", "blob", `${base}:a.s`), "cynva n");
  const revise = (parent, files) =>
    repo.writeAll(files).ok("commit-tree", "-p", parent, repo.json("snapshot").tree);
  const first = revise(base, { "b.s": "plain b\n", "c.txt": "c\r\n" });
  const second = revise(first, { "a.s": "plain c\n" });

  assert.match(
    failureOf(repo, "export", second, "--to=../out", "--branch=main"),
    /^refused: a.s needs the filter secret/,
  );
  const commit = repo.ok(
    "git",
    "export",
    first,
    "--to=.",
    "--branch=main",
    "--author=Agent <agent@example.invalid>",
  );
  assert.is(repo.git("log", "-1", "--format=%P %an %cn %s"), `${head} Agent Test Update a.s, b.s, c.txt`);
  assert.is(repo.git("status", "--porcelain"), " M a.s");
  sandbox.env.GIT_COMMITTER_DATE = "@2000000000 +0000";
  const again = () => repo.json("git", "export", second, "--to=.", "--branch=main", "-m", "Second");
  assert.equal([again().commits, again().commits], [1, 0]);
  assert.is(repo.git("log", "-1", "--format=%P %s"), `${commit} Second`);
  assert.is(repo.git("status", "--porcelain"), "");
  assert.is(repo.git("cat-file", "blob", "main:c.txt"), "c");
  assert.match(failureOf(repo, "export", base, "--to=.", "--branch=main"), /^conflict: .* would displace/);

  const authored = repo.ok("commit-tree", "-m", "x", `${second}^{tree}`, {
    env: { GIT_COMMITTER_EMAIL: "a@b.invalid" },
  });
  assert.match(
    failureOf(repo, "export", authored, "--to=../out", "--branch=x"),
    /^refused: this store did not import/,
  );
  repo.sh("mv .gitattributes .git/info/attributes");
  assert.match(failureOf(repo, "export", authored, "--to=../out", "--branch=x"), "in your attribute files");
  assert.match(failureOf(repo, "import", "--from=.git/skein", second), "is a Skein store");
  assert.match(
    failureOf(repo, "export", repo.ok("snapshot"), "--to=../out", "--branch=x"),
    /^refused: a.s needs the filter/,
  );
  for (const each of [repo, repo.at("../out")])
    assert.not.match(each.git("cat-file", "--batch-all-objects", "--batch"), "plain ");
  assert.match(failureOf(repo, "export", base, "--to=.git/skein", "--branch=x"), /is a Skein store/);
  assert.match(failureOf(repo, "export", base, "--to=.git/info", "--branch=x"), /neither empty nor the top/);
});

test("imports from a URL, with Git's credentials or with a token, and fetches only what is new", async (sandbox) => {
  const source = sandbox.gitRepository("source", { a: "1" });
  source.git("tag", "-a", "-m", "first", "v1");
  const server = await new GitServer(sandbox).start();
  const hosted = server.host(source);
  const work = emptyStore(sandbox);
  const run = (...args) =>
    work.startSkein(["--json", "git", "import", "--from", hosted.url, ...args], { env: { T: "made-up" } })
      .done;
  const imported = async (...args) => {
    const { stdout, stderr } = await run(...args);
    assert.is(stderr, "");
    return JSON.parse(stdout);
  };
  const first = await imported("--tags");
  assert.equal([first.ref, first.tags], ["refs/git/main", ["refs/tags/v1"]]);
  work.sh("for mirror in .skein/cache/git-mirror-*; do touch $mirror/refs/fetched.lock; done");
  assert.match((await run("nope")).stderr, "has no branch, tag or ref");

  source.write("a", "2").commit().git("push", "-q", hosted.root, "main");
  server.token = "made-up";
  assert.is((await run()).status, 2);
  const second = await imported("--token-env=T", "main");
  assert.equal([second.commit, second.objects], [source.git("rev-parse", "main"), 3]);
  assert.match(server.matching(/^POST/).at(-1).body.toString(), `have ${first.commit}`);
  assert.is((await imported("--token-env=T", "v1")).revision, first.revision);
  assert.not.match(failureOf(work, "import", "--from=http://me:hunter2@127.0.0.1:1/x"), "hunter2");

  const mirrors = () =>
    readdirSync(work.path(".skein/cache")).filter((name) => name.startsWith("git-mirror-"));
  work.ok("gc");
  assert.is(mirrors().length, 1);
  sandbox.advanceClock(15 * 24 * 3600 * 1000);
  work.ok("gc");
  assert.equal(mirrors(), []);
});

test("an import that is killed anywhere is simply run again", (sandbox) => {
  const repo = sandbox.repository({ a: "1" });
  const { commit } = repo.json("git", "import");
  let kills = 0;
  for (let at = 1; ; at += 3, kills++) {
    repo.write("a", `${at}${at}`).commit();
    const env = {
      NODE_OPTIONS: `--require ${JSON.stringify(`${import.meta.dirname}/../support/faulty-disk.cjs`)}`,
      SKEIN_TEST_STORE: repo.store,
      SKEIN_TEST_FAULT: `kill:${at}`,
    };
    if (repo.skein("git", "import", { env }).signal !== "SIGKILL") break;
  }
  assert.ok(kills > 2);
  assert.is(
    repo.ok("git", "export", "git/main", "--to=../out", "--branch=main"),
    repo.git("rev-parse", "main"),
  );
  assert.ok(repo.at("../out").git("rev-list", "main").endsWith(commit));
  repo.ok("fsck");
});

test.run();
