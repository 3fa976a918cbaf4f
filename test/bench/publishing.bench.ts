// Publishing a one-file edit beside `git commit` and `git push`, on copies of the trees in SKEIN_BENCH_TREES, and
// one run of `attest reconcile` over SKEIN_BENCH_REQUESTS open requests. The forge is a stand-in on loopback.
import { basename, delimiter, resolve } from "node:path";
import * as assert from "uvu/assert";
import { attestedRepository } from "../support/attested-repository.ts";
import { call, callJson, STAND_INS } from "../support/forges/all.ts";
import { PROJECT, Sandbox } from "../support/sandbox.ts";
import { bareNode, race, report } from "./measure.ts";

const TREES = process.env.SKEIN_BENCH_TREES?.split(delimiter) ?? [`${PROJECT}/lib`];
const ROUNDS = Number(process.env.SKEIN_BENCH_ROUNDS ?? 5);
const REQUESTS = Number(process.env.SKEIN_BENCH_REQUESTS ?? 50);

async function publishing(sandbox, tree) {
  const repo = sandbox.directory("repo");
  repo.sh(`cp -R "${resolve(tree)}/." . && rm -rf .git && git init -q`);
  repo.commit().git("repack", "-adq", "--window=0");
  repo.ok("init");
  const forge = await new STAND_INS.GitHub(sandbox).serve(repo);
  forge.token = undefined;
  const contender = (name, where, branch, run) => ({
    name,
    before: (round) => where.write("edited.txt", `${name} ${round}\n`),
    run: async () => assert.is((await run()).status, 0),
    after: () => assert.is(forge.bare.git("show", `${branch}:edited.txt`), where.read("edited.txt").trim()),
  });
  const plain = repo.worktree("plain");
  const script = "git add -A && git commit -qm edit && git push -q origin plain";
  const contenders = [contender("git", plain, "plain", () => plain.start("sh", ["-c", script]).done)];
  for (const [name, flags] of Object.entries({ "through-git": [], "with-token": forge.flags })) {
    const where = repo.worktree(name);
    await callJson(where, ["git", "attach", name, "--worktree", ...flags]);
    contenders.push(
      contender(`skein, ${name}`, where, `skein/${name}`, () => call(where, "git", "publish", "-m", "edit")),
    );
  }
  const label = `${basename(tree)}, ${repo.git("ls-files").split("\n").length} files`;
  report(
    `publish one edit: ${label}`,
    await race([...contenders, bareNode(repo)], { rounds: ROUNDS }),
    "git",
  );
}

async function reconciling(sandbox) {
  const repo = attestedRepository(sandbox);
  const forge = await new STAND_INS.GitHub(sandbox).serve(repo);
  forge.pageSize = 100;
  const author = sandbox.directory("author");
  author.git("clone", "-q", repo.root, ".");
  author.ok("init");
  for (let number = 0; number < REQUESTS; number++) {
    author.write("a.txt", `${number}\n`).commit().ok("attest", "run");
    forge.comment(forge.propose(author), author.ok("attest", "show"));
  }
  const sweep = (outcome) => async () => {
    const { requests } = await callJson(repo, ["attest", "reconcile", ...forge.flags]);
    assert.is(
      requests.filter((each) => each.state === "success" && each.outcome === outcome).length,
      REQUESTS,
    );
  };
  const contenders = [
    { name: "every status new", before: () => forge.statuses.splice(0), run: sweep("set") },
    { name: "none changed", run: sweep("unchanged") },
    bareNode(repo),
  ];
  report(
    `reconcile ${REQUESTS} attested requests`,
    await race(contenders, { rounds: 2, warmUp: 0 }),
    "node -e 0",
  );
}

for (const run of [...TREES.map((tree) => (sandbox) => publishing(sandbox, tree)), reconciling]) {
  const sandbox = new Sandbox();
  await run(sandbox).finally(() => sandbox.remove());
}
