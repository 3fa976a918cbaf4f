// SKEIN_TEST_WORKSPACE_KILLS sets at how many of its file calls each command is killed; a large number is all.
import { join } from "node:path";
import * as assert from "uvu/assert";
import { createContext, perform } from "../../lib/operation/context.ts";
import { fsck } from "../../lib/store/fsck/fsck.ts";
import { checkpoint } from "../../lib/workspace/checkpoint.ts";
import { createWorkspace } from "../../lib/workspace/create.ts";
import { recoverWorkspace } from "../../lib/workspace/recover.ts";
import { workspaceStatus } from "../../lib/workspace/status.ts";
import { PROJECT } from "../support/sandbox.ts";
import { sandboxSuite } from "../support/suite.ts";
import { addWorkspace, filesIn, homeWorkspace } from "../support/workspaces.ts";

const test = sandboxSuite("workspace kills");
const KILLS = Number(process.env.SKEIN_TEST_WORKSPACE_KILLS ?? 4);
const FILES = { "src/a": "a", "src/b": "b", "doc/c": "c", "doc/d/e": "e", "doc/f": "f" };

/** Runs a command to its end, and then killed at calls spread over its run, each time in a new workspace. */
async function killRepeatedly(sandbox, { start, args, check }) {
  const home = homeWorkspace(sandbox, FILES);
  const run = async (directory, operation, input) => {
    const context = createContext({ cwd: directory.root, env: sandbox.env });
    return perform(context, operation, input).finally(() => context.store.objects.close());
  };
  async function attempt(at) {
    const work = sandbox.directory(`work-${at}`);
    if (start) await run(home, createWorkspace, { directory: work.root, ...start });
    if (start) work.write("src/a", `edit ${at}`);
    const { signal, stderr } = (start ? work : home).skein("workspace", ...args(work), {
      env: {
        NODE_OPTIONS: `--require ${JSON.stringify(join(PROJECT, "test/support/faulty-disk.cjs"))}`,
        SKEIN_TEST_STORE: sandbox.root,
        SKEIN_TEST_FAULT: at ? `kill:${at}` : "",
      },
    });
    await check({ home, work, run, at, edited: { ...FILES, "src/a": `edit ${at}` } });
    return { signal, calls: Number(/calls: (\d+)/.exec(stderr)?.[1]) };
  }
  const { calls } = await attempt(0);
  let killed = 0;
  const step = Math.max(1, calls / KILLS);
  for (let at = step / 2; at < calls; at += step) if ((await attempt(Math.ceil(at))).signal) killed++;
  assert.ok(killed >= Math.min(KILLS, calls) / 2, `only ${killed} kills struck`);
  if (KILLS > calls) console.log(`${killed} kills`);
  assert.equal((await fsck(home.store)).problems, []);
}

test("a killed checkpoint loses no edit, and moves the base and the branch together", (sandbox) =>
  killRepeatedly(sandbox, {
    start: {},
    args: (work) => ["checkpoint", "-b", work.root.split("/").at(-1)],
    async check({ home, work, run, edited }) {
      const { base, branchTip, changes } = await run(work, workspaceStatus);
      assert.is(branchTip, changes.length === 0 ? base : undefined);
      const { revision } = await run(work, checkpoint);
      assert.equal(filesIn(work), edited);
      assert.is(home.storeGit("show", `${revision}:src/a`, `${revision}^:src/a`), `${edited["src/a"]}a`);
    },
  }));

test("a killed expand completes or rolls back", (sandbox) =>
  killRepeatedly(sandbox, {
    start: { path: ["src"] },
    args: () => ["expand", "doc"],
    async check({ work, run, at, edited }) {
      const { scope } = await run(work, recoverWorkspace, { rollBack: at % 2 === 0 });
      assert.is(work.sh("find . -type d -empty"), "");
      const expected = Object.entries(edited).filter(([path]) => scope.includes(path.split("/")[0]));
      assert.equal(filesIn(work), Object.fromEntries(expected));
      assert.equal(
        (await run(work, workspaceStatus)).changes.map(({ path }) => path),
        ["src/a"],
      );
    },
  }));

test("a killed create is completed, or run again", (sandbox) =>
  killRepeatedly(sandbox, {
    args: (work) => ["create", work.root],
    async check({ home, work, run }) {
      if (work.exists(".skein")) await run(work, recoverWorkspace);
      else await run(home, createWorkspace, { directory: work.root });
      assert.equal(filesIn(work), FILES);
    },
  }));

test("a killed remove is rolled back, or has stored the edits", (sandbox) =>
  killRepeatedly(sandbox, {
    start: {},
    args: () => ["remove", "."],
    async check({ home, work, run, edited }) {
      if (work.exists(".skein")) {
        await run(work, recoverWorkspace);
        assert.equal(filesIn(work), edited);
      } else {
        const [{ revision }] = home.json("timeline", "--all", "-n", "1").entries;
        assert.is(home.storeGit("show", `${revision}:src/a`), edited["src/a"]);
      }
    },
  }));

test("a kill between a directory and its first file leaves no directory after a rollback", (sandbox) => {
  const work = addWorkspace(homeWorkspace(sandbox, FILES), "work", "--path", "src");
  const killer = sandbox.directory("killer", {
    "kill.cjs": `const fs = require("node:fs"), { renameSync } = fs;
      fs.renameSync = (from, to) => (/doc.d.e$/.test(to) ? process.kill(process.pid, 9) : renameSync(from, to));`,
  });
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(killer.path("kill.cjs"))}` };
  assert.is(work.skein("workspace", "expand", "doc", { env }).signal, "SIGKILL");
  assert.ok(work.exists("doc/d"));
  work.ok("workspace", "recover", "--roll-back");
  assert.not.ok(work.exists("doc"));
});

test.run();
