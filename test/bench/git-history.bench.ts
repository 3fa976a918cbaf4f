// A history's round trip through the store, beside one pass of `git fast-export | git fast-import`.
//   SKEIN_BENCH_HISTORY  any whole Git repository; it is only read
//   SKEIN_BENCH_REVISION the commit whose history is taken, HEAD by default; in Git's own, v1.7.11 has 29,000 commits
//   SKEIN_BENCH_ROUNDS   1 by default: for all of Git's own history, the peer takes minutes
import { rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as assert from "uvu/assert";
import { Directory, Sandbox, SKEIN } from "../support/sandbox.ts";
import { bareNode, race, report } from "./measure.ts";

const { SKEIN_BENCH_HISTORY, SKEIN_BENCH_REVISION = "HEAD", SKEIN_BENCH_ROUNDS = 1 } = process.env;
const PIPE = "git fast-export | git fast-import";

async function compare(sandbox, source) {
  const head = source.git("rev-parse", "--verify", `${SKEIN_BENCH_REVISION}^{commit}`);
  const label = `${basename(source.root)}, ${source.git("rev-list", "--count", head)} commits`;
  // fast-export needs a ref, and the source is not ours to write.
  const lent = sandbox.directory("lent");
  lent.git("init", "-q", "--bare", `--object-format=${source.git("rev-parse", "--show-object-format")}`);
  lent.write(
    "objects/info/alternates",
    `${resolve(source.root, source.git("rev-parse", "--git-path", "objects"))}\n`,
  );
  lent.git("update-ref", "HEAD", head);
  const fresh = (name) => {
    rmSync(join(sandbox.root, name), { recursive: true, force: true });
    return sandbox.directory(name);
  };
  const megabytes = (directory) => directory.sh("du -sm .").split("\t")[0];
  const notes = [];
  // Processor time keeps its meaning on a busy machine.
  const measured = (name, directory, ...command) => {
    const { status, stderr } = directory.run("time", ["-f", "\n%e %U %S %M", ...command]);
    assert.is(status, 0, stderr);
    const [wall, user, system, peak] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
    notes.push(
      `${name}: ${wall} s, ${(user + system).toFixed(1)} s of processor, ${(peak / 1024).toFixed(0)} MB of memory`,
    );
  };
  const skein = (work, ...args) => measured(args[0], work, process.execPath, SKEIN, "git", ...args);
  const contenders = [
    {
      name: PIPE,
      before() {
        const copy = fresh("piped");
        copy.git(
          "init",
          "-q",
          "--bare",
          `--object-format=${source.git("rev-parse", "--show-object-format")}`,
        );
        return copy;
      },
      run(copy) {
        const pipe = 'git -C "$0" fast-export --reencode=no HEAD | git fast-import --quiet';
        measured("the pipe", copy, "sh", "-c", pipe, lent.root);
      },
      after(_, copy) {
        const tip = copy.git("rev-list", "-1", "--all");
        assert.is(copy.git("rev-parse", `${tip}^{tree}`), source.git("rev-parse", `${head}^{tree}`));
        notes.push(
          `the pipe: ${megabytes(copy)} MB of objects, and ${tip === head ? "the same" : "another"} head`,
        );
        fresh("piped");
      },
    },
    {
      name: "skein git import, then export",
      before() {
        fresh("copy");
        fresh("work").ok("init");
        return sandbox.directory("work");
      },
      run(work) {
        skein(work, "import", "--from", lent.root, "--branch=main", head);
        work.remove(".skein/cache/git-ids");
        skein(work, "export", "main", "--to=../copy", "--branch=main");
      },
      after(_, work) {
        assert.is(work.at("../copy").git("rev-parse", "main"), head);
        const sizes = [
          new Directory(sandbox, resolve(source.root, source.git("rev-parse", "--git-path", "objects"))),
          work.at(".skein/objects"),
          work.at("../copy"),
        ];
        notes.push(`MB of objects in the source, the store and the copy: ${sizes.map(megabytes).join(", ")}`);
      },
    },
  ];
  report(
    `Round trip: ${label}`,
    await race(contenders, { rounds: Number(SKEIN_BENCH_ROUNDS), warmUp: 0 }),
    PIPE,
  );
  for (const note of notes) console.log(`  ${note}`);

  // The copy takes new commits, which the store then imports.
  const [work, copy] = [sandbox.directory("work"), sandbox.directory("copy")];
  copy.git("clone", "-q", "--shared", ".", "../checkout");
  const checkout = sandbox.directory("checkout");
  const files = checkout
    .git("ls-files", "-z")
    .split("\0")
    .filter((path) => /\.(c|h|md|js|ts|py|go|rs)$/.test(path));
  let edits = 0;
  const edit = () => checkout.write(files[(97 * ++edits) % files.length], `edit ${edits}\n`).commit();
  const next = [
    {
      name: "git fetch",
      before: edit,
      run: () => copy.git("fetch", "-q", checkout.root, "main:fetched"),
    },
    {
      name: "skein git import",
      before: edit,
      run: () => work.json("git", "import", "--from", checkout.root, "--branch=main"),
      after: ({ commit, commits }) =>
        assert.equal([commit, commits < 4], [checkout.git("rev-parse", "main"), true]),
    },
    bareNode(work),
  ];
  report(`The next commits: ${label}`, await race(next, { rounds: 7 }), "git fetch");
}

if (!SKEIN_BENCH_HISTORY) console.log("\nGit history: set SKEIN_BENCH_HISTORY to a Git repository");
else {
  const sandbox = new Sandbox();
  sandbox.timeoutMs = 3_600_000;
  try {
    await compare(sandbox, new Directory(sandbox, resolve(SKEIN_BENCH_HISTORY)));
  } finally {
    sandbox.remove();
  }
}
