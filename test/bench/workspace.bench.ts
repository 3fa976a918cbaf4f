// Creating a workspace beside `git worktree add`, from the trees in SKEIN_BENCH_TREES, which it only reads.
import { basename, delimiter, resolve } from "node:path";
import * as assert from "uvu/assert";
import { Directory } from "../support/sandbox.ts";
import { benchSandbox, race, report } from "./measure.ts";

const TREES = process.env.SKEIN_BENCH_TREES?.split(delimiter) ?? [];
const ROUNDS = process.env.SKEIN_BENCH_ROUNDS;
const LARGE_TREE_FILES = 20_000;

for (const tree of TREES) {
  const sandbox = benchSandbox();
  try {
    const home = sandbox.directory("skein");
    const { store } = home.json("init");
    home.ok("config", "daemon.autoStart", "false");
    const revision = new Directory(sandbox, resolve(tree)).ok("--data-dir", store, "snapshot");
    // Both read the same pack.
    const repo = sandbox.directory("git");
    repo.git("init", "-q", "--object-format=sha256");
    repo.write(".git/objects/info/alternates", `${store}/objects\n`);
    const files = repo.git("ls-tree", "-r", revision).match(/^\d+ blob /gm).length;
    const contender = (name, make) => ({
      name,
      // Nothing is deleted between rounds: a file system is slow to reuse what it has just freed.
      before(round) {
        repo.sh("sync -f .");
        return `${sandbox.root}/${name.split(" ")[0]}-${round}`;
      },
      run: make,
      after: (_, directory) => assert.is(Number(repo.sh(`find "${directory}" ! -type d | wc -l`)), files + 1),
    });
    const isLarge = files > LARGE_TREE_FILES;
    const results = await race(
      [
        contender("git worktree add", (directory) =>
          repo.git("worktree", "add", "-q", "--detach", directory, revision),
        ),
        contender("skein workspace create", (directory) =>
          home.ok("workspace", "create", directory, revision),
        ),
      ],
      { rounds: Number(ROUNDS ?? (isLarge ? 3 : 9)), warmUp: isLarge ? 0 : 1 },
    );
    report(`Create a workspace: ${basename(tree)}, ${files} files`, results, "git worktree add");
  } finally {
    sandbox.remove();
  }
}
if (TREES.length === 0) console.log("\nCreate a workspace: set SKEIN_BENCH_TREES to run it");
