// SKEIN_TEST_LANDING_KILLS sets at how many of its file calls a landing is killed; a large number is all.
import { join } from "node:path";
import * as assert from "uvu/assert";
import { revisionOfCommit } from "../../lib/git/branch.ts";
import { landChange } from "../../lib/landing/change/land.ts";
import { showChange } from "../../lib/landing/change/show.ts";
import { syncTarget } from "../../lib/landing/target/git-tie.ts";
import { showTarget } from "../../lib/landing/target/show.ts";
import { verifyTarget } from "../../lib/landing/target/verify.ts";
import { createContext } from "../../lib/operation/context.ts";
import { fsck } from "../../lib/store/fsck/fsck.ts";
import { openStore } from "../../lib/store/store.ts";
import { act, checkAndApprove, failure, project, ready } from "../support/landing.ts";
import { Rules } from "../support/landing-rules.ts";
import { PROJECT } from "../support/sandbox.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("landing races");
const KILLS = Number(process.env.SKEIN_TEST_LANDING_KILLS ?? 4);

/** A project whose target is tied to main, with changes that are ready to land. */
async function withReady(sandbox, names) {
  const repo = await project(sandbox);
  const rules = new Rules(openStore(repo.store), sandbox.env);
  const gitCommit = repo.git("rev-parse", "main");
  const revision = await revisionOfCommit(createContext({ cwd: repo.root, env: sandbox.env }), gitCommit);
  await rules.createTarget("main", revision, { gitBranch: "main", gitCommit });
  for (const name of names) await rules.ready(name);
  return { repo, rules };
}

test("of sixteen racing changes, each lands once or exits 4, and so does one that races itself", async (sandbox) => {
  const names = Array.from({ length: 16 }, (_, at) => `c${at}`);
  const { repo, rules } = await withReady(sandbox, names);
  async function race(racers) {
    const results = await Promise.all(racers.map((name) => repo.startSkein(["change", "land", name]).done));
    assert.equal(
      results.map(({ status }) => status).sort(),
      [0, ...Array(racers.length - 1).fill(4)],
      results.map(({ stderr }) => stderr).join(""),
    );
    return racers[results.findIndex(({ status }) => status === 0)];
  }
  const winner = await race(names);
  await rules.ready("twice");
  await race(Array(3).fill("twice"));
  assert.is(repo.git("log", "--format=%s"), `Do twice\nDo ${winner}\ncommit`);
  assert.equal([repo.git("status", "--short"), names.filter((name) => repo.exists(name))], ["", [winner]]);
  assert.is((await act(repo, showTarget)).version, 3);
});

test("a killed landing leaves all of it or none, and the Git branch follows by itself", async (sandbox) => {
  const { repo, rules } = await withReady(sandbox, []);
  const seen = new Set();
  async function attempt(at) {
    const change = `at-${at}`;
    await rules.ready(change);
    const before = await act(repo, showTarget);
    const { signal, stderr } = repo.skein("change", "land", change, {
      env: {
        NODE_OPTIONS: `--require ${JSON.stringify(join(PROJECT, "test/support/faulty-disk.cjs"))}`,
        SKEIN_TEST_STORE: repo.store,
        SKEIN_TEST_FAULT: at ? `kill:${at}` : "",
      },
    });
    const [{ state, approvals, revision }, after] = [
      await act(repo, showChange, { change }),
      await act(repo, showTarget),
    ];
    assert.equal(
      [approvals[0].state, after.version, after.revision],
      state === "landed" ? ["used", before.version + 1, revision] : ["open", before.version, before.revision],
    );
    if (signal) seen.add(state);
    assert.match(
      await failure(act(repo, landChange, { change })),
      state === "landed" ? /^stale: .*landed already/ : /^no error/,
    );
    assert.is(repo.git("log", "--format=%s", `${before.gitCommit}..main`), `Do ${change}`);
    assert.equal([repo.git("status", "--short"), (await act(repo, showTarget)).isBranchBehind], ["", false]);
    return Number(/calls: (\d+)/.exec(stderr)?.[1]);
  }
  const calls = await attempt(0);
  const step = Math.max(1, calls / KILLS);
  for (let at = step / 2; at < calls; at += step) await attempt(Math.ceil(at));
  if (KILLS > calls) console.log(`${calls} kills`);
  assert.equal([...seen].sort(), ["landed", "open"]);
  const { problems, followed } = await act(repo, verifyTarget);
  assert.equal([problems, followed, (await fsck(repo.store)).problems], [[], 0, []]);
});

test("a commit that overtakes an unfinished landing is kept, and the change is open again", async (sandbox) => {
  const repo = await project(sandbox);
  const work = await ready(repo, "one", { one: "" });
  // The store's half alone, as a kill would leave it.
  await new Rules(openStore(repo.store), sandbox.env).decide(landChange, { change: "one" });
  assert.ok((await act(repo, showTarget)).isBranchBehind);
  assert.is((await act(repo.write("direct", "").commit(), syncTarget)).reopened, "one");
  assert.match(await failure(act(work, landChange)), /^stale: main has moved/);
  await act(await checkAndApprove(work), landChange);
  assert.is(repo.git("ls-files"), "Makefile\ndirect\none\ntext");
  assert.equal((await act(repo, verifyTarget)).problems, []);
});

test.run();
