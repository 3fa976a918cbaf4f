// Bundling and importing beside Git, on copies of the trees in SKEIN_BENCH_TREES, and the memory that importing
// a bundle of SKEIN_BENCH_BUNDLE_MB takes (2048 for the stated limit).
import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync, statSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import * as assert from "uvu/assert";
import { bundleOfManyFiles } from "../support/many-files.ts";
import { SKEIN } from "../support/sandbox.ts";
import { bareNode, benchSandbox, peakMemory, race, report } from "./measure.ts";

const TREES = process.env.SKEIN_BENCH_TREES?.split(delimiter) ?? [];
const ROUNDS = Number(process.env.SKEIN_BENCH_ROUNDS ?? 5);
const BUNDLE_MB = Number(process.env.SKEIN_BENCH_BUNDLE_MB ?? 300);
const LARGE_TREE_FILES = 20_000;
const MANY_FILES = 300_000;
const MB = 1024 * 1024;

async function compare(sandbox, tree) {
  const repo = sandbox.directory("repo");
  repo.sh(`cp -R "${resolve(tree)}/." . && rm -rf .git && git init -q --object-format=sha256`);
  // Git is timed loose, as a first commit leaves it, and packed, when its bundle is a copy. Skein is timed as a first
  // snapshot leaves it, and after importing Git's bundle. In the large tree, a search for deltas would take minutes.
  const files = repo.commit().git("ls-files").split("\n");
  const isLarge = files.length > LARGE_TREE_FILES;
  if (isLarge) repo.git("config", "pack.window", "0");
  repo.sh("cp -Rl .git ../loose.git");
  repo.git("repack", "-adq");
  repo.ok("init");
  const first = repo.ok("snapshot");
  const label = `${basename(tree)}, ${files.length} files`;
  const options = isLarge ? { rounds: 1, warmUp: 0 } : { rounds: ROUNDS };
  const file = (name) => join(sandbox.root, `${name}.bundle`);
  const row = async (title, contenders) => {
    report(`${title}: ${label}`, await race([...contenders, bareNode(repo)], options), contenders[0].name);
  };
  const sizes = (suffix) =>
    console.log(
      `  bytes: ${["git", "skein"].map((name) => `${name} ${statSync(file(name + suffix)).size}`).join(", ")}`,
    );
  const fresh = (name) => {
    rmSync(join(sandbox.root, name), { recursive: true, force: true });
    return sandbox.directory(name);
  };
  const emptyGit = () => {
    const copy = fresh("git-copy");
    copy.git("init", "-q", "--bare", "--object-format=sha256");
    return copy;
  };
  const fetch = (name, bundle, ...config) => ({
    name,
    before: emptyGit,
    run: (copy) => copy.git(...config, "fetch", "-q", file(bundle), "main:main"),
    after: (_, copy) =>
      assert.is(copy.git("rev-parse", "main"), bundle === "git" ? repo.git("rev-parse", "main") : first),
  });

  const gitBundle = (name, ...flags) => ({
    name: "git bundle create",
    run: () => repo.git(...flags, "bundle", "create", "-q", file(name), "main"),
  });
  await row("Bundle, not yet packed", [
    gitBundle("git", "--git-dir=../loose.git"),
    { name: "skein sync bundle", run: () => repo.ok("sync", "bundle", "-o", file("skein"), `main=${first}`) },
  ]);
  sizes("");
  const packed = sandbox.directory("packed");
  packed.ok("init");
  packed.ok("sync", "import", "--from", "git", file("git"));
  await row("Bundle, packed", [
    gitBundle("git-packed"),
    {
      name: "skein sync bundle",
      run: () => packed.ok("sync", "bundle", "-o", file("skein-packed"), "main=git/main"),
    },
  ]);
  sizes("-packed");
  await row("Import", [
    fetch("git fetch, its own bundle", "git"),
    fetch("git fetch, Skein's bundle", "skein"),
    {
      name: "skein sync import",
      before: () => {
        const copy = fresh("skein-copy");
        copy.ok("init");
        return copy;
      },
      run: (copy) => copy.ok("sync", "import", "--from", "a", file("skein")),
      after: (_, copy) => assert.is(copy.ok("rev-parse", "a/main"), first),
    },
  ]);

  const sources = files.filter((path) => /^[\w/-]+\.[a-z]{1,2}$/.test(path));
  appendFileSync(repo.path(sources[sources.length >> 1]), "one more line\n");
  repo.git("commit", "-qam", "one line");
  const second = repo.ok("snapshot");
  await row("Bundle of one line", [
    {
      name: "git bundle create",
      run: () => repo.git("bundle", "create", "-q", file("git-1"), "main~..main"),
    },
    {
      name: "skein sync bundle",
      run: () => repo.ok("sync", "bundle", "-o", file("skein-1"), `main=${second}`, "--since", first),
    },
  ]);
  sizes("-1");
  const copy = sandbox.directory("skein-copy");
  await row("Verify of one line", [
    { name: "skein sync verify", run: () => copy.ok("sync", "verify", "--from", "a", file("skein-1")) },
  ]);
}

/** A third in one file, a third in files of 4 MB, and a third in files of 32 kB; none of it compresses. */
function memory(sandbox) {
  const [source, copy] = [sandbox.directory("source"), sandbox.directory("copy")];
  const third = Math.ceil(BUNDLE_MB / 3);
  for (let at = 0; at < third; at++) appendFileSync(source.path("large"), randomBytes(MB));
  for (let at = 0; at < third / 4; at++) source.write(`medium/${at}`, randomBytes(4 * MB));
  for (let at = 0; at < third * 32; at++) source.write(`small/${at >> 7}/${at}`, randomBytes(MB / 32));
  for (const directory of [source, copy]) directory.ok("init");
  source.ok("config", "snapshot.maxFileSize", `${BUNDLE_MB}m`);
  const revision = source.ok("snapshot");
  for (const name of ["large", "medium", "small"]) source.remove(name);
  const file = join(sandbox.root, "large.bundle");
  const peak = (directory, ...args) => {
    const start = performance.now();
    const megabytes = peakMemory(directory, process.execPath, [SKEIN, "sync", ...args]);
    return `  sync ${args[0]}: peak ${megabytes.toFixed(0)} MB, ${((performance.now() - start) / 1000).toFixed(1)} s`;
  };
  const lines = [
    peak(source, "bundle", "-o", file, "--as", "a", `main=${revision}`),
    peak(copy, "import", file),
  ];
  assert.is(copy.ok("rev-parse", "a/main"), revision);
  console.log(`\nMemory: a bundle of ${(statSync(file).size / MB).toFixed(0)} MB\n${lines.join("\n")}`);
}

function memoryPerObject(sandbox) {
  const copy = sandbox.directory("copy");
  copy.ok("init");
  const megabytes = peakMemory(copy, process.execPath, [
    SKEIN,
    "sync",
    "import",
    bundleOfManyFiles(sandbox, MANY_FILES),
  ]);
  console.log(
    `\nMemory: a bundle of ${MANY_FILES} tiny files\n  sync import: peak ${megabytes.toFixed(0)} MB`,
  );
}

if (TREES.length === 0)
  console.log(`\nBundles beside Git: skipped; set SKEIN_BENCH_TREES=DIR${delimiter}DIR`);
const jobs = TREES.map((tree) => (sandbox) => compare(sandbox, tree));
for (const job of BUNDLE_MB > 0 && process.platform === "linux" ? [...jobs, memory, memoryPerObject] : jobs) {
  const sandbox = benchSandbox();
  try {
    await job(sandbox);
  } finally {
    sandbox.remove();
  }
}
