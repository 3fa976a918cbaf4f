// Merging onto a moved target and landing, after a short history and after a long one.
import * as assert from "uvu/assert";
import { approveChange } from "../../lib/landing/change/approve.ts";
import { submitWork } from "../../lib/landing/change/checkpoint.ts";
import { openChange } from "../../lib/landing/change/open.ts";
import { showChange } from "../../lib/landing/change/show.ts";
import { showPolicy } from "../../lib/landing/policy/policy-operations.ts";
import { requireTarget, stageMove } from "../../lib/landing/target/targets.ts";
import { treeOf, writeRevision } from "../../lib/source/revisions.ts";
import { openStore } from "../../lib/store/store.ts";
import { Rules } from "../support/landing-rules.ts";
import { Sandbox } from "../support/sandbox.ts";
import { bareNode, race, report } from "./measure.ts";

const LENGTHS = [100, 100_000];
const ROUNDS = Number(process.env.SKEIN_BENCH_ROUNDS ?? 9);
const BATCH = 5000;
const FILES = { Makefile: "test:\n\t@true\n" };

/** A target in the store that has moved once for each commit. */
async function storeTarget(sandbox, length) {
  const home = sandbox.directory(`store-${length}`);
  const rules = new Rules(openStore(home.json("init").store));
  const { objects, state } = rules.store;
  let tip = await rules.commit(undefined, "file", "");
  await rules.createTarget("main", tip);
  const tree = await treeOf(objects, tip);
  for (let made = 1; made < length; made += BATCH) {
    const revisions = await objects.write(async (writer) => {
      const ids = [tip];
      while (ids.length <= Math.min(BATCH, length - made))
        ids.push(await writeRevision(writer, tree, [ids.at(-1)]));
      return ids.slice(1);
    });
    await state.transact(async (tx) => {
      let target = await requireTarget(tx, "main");
      for (const id of revisions)
        target = await stageMove(tx, target, id, { kind: "follow", actor: "user:local" });
    });
    tip = revisions.at(-1);
  }
  return { home, rules };
}

/** A target that is tied to a Git branch of that many commits. */
async function gitTarget(sandbox, length) {
  const home = sandbox.gitRepository(`git-${length}`, FILES);
  const commit = (at) =>
    `commit refs/heads/main\ncommitter T <t@example.invalid> ${1e9 + at} +0000\ndata 0\n`;
  const rest = Array.from({ length: length - 2 }, (_, at) => commit(at + 1));
  home.git("fast-import", "--quiet", { input: `${commit(0)}from refs/heads/main^0\n${rest.join("")}` });
  const rules = new Rules(openStore(home.json("init").store));
  home.ok("target", "protect");
  const [check] = (await rules.decide(showPolicy, {})).policy.checks;
  return { home, rules: Object.assign(rules, { recipe: check.recipe, argv: check.commands[0].argv }) };
}

function contenders(name, { home, rules }) {
  async function open() {
    const { change, base } = await rules.decide(openChange, { asked: "Add a file" });
    await rules.decide(submitWork, { change, revision: await rules.commit(base, `file-${change}`, change) });
    return change;
  }
  async function approve(change) {
    const { tree, inspection } = await rules.decide(showChange, { change });
    await rules.fileReceipt(tree, "passed");
    await rules.decide(approveChange, { change, inspection }, { isConfirmed: true });
    return change;
  }
  const land = (change) => home.json("change", "land", change);
  const prepare = (change) => home.json("change", "prepare", change);
  return {
    prepare: {
      name,
      async before() {
        const waiting = await open();
        land(await approve(await open()));
        return waiting;
      },
      run: prepare,
      after: ({ is_new_version, conflicts }) => assert.equal([is_new_version, conflicts], [true, []]),
    },
    land: {
      name,
      before: async () => approve(await open()),
      run: land,
      after: ({ revision }) => assert.is(home.storeGit("rev-parse", "refs/targets/main"), revision),
    },
  };
}

for (const [title, make] of [
  ["a target in the store", storeTarget],
  ["a target tied to a Git branch", gitTarget],
]) {
  const sandbox = new Sandbox();
  try {
    const sides = [];
    for (const length of LENGTHS) sides.push(contenders(`${length} commits`, await make(sandbox, length)));
    for (const step of ["prepare", "land"]) {
      const racers = [bareNode(sandbox.directory("node")), ...sides.map((side) => side[step])];
      report(
        `skein change ${step}: ${title}`,
        await race(racers, { rounds: ROUNDS }),
        `${LENGTHS[0]} commits`,
      );
    }
  } finally {
    sandbox.remove();
  }
}
