// Each job on a generated input and on one ten times as large, without a daemon.
import { appendFileSync, rmSync } from "node:fs";
import * as assert from "uvu/assert";
import { openStore } from "../../lib/store/store.ts";
import { appendEntry, entryRecords } from "../../lib/timeline/entries.ts";
import { Agent } from "../support/agent.ts";
import { numberedLines, Sandbox } from "../support/sandbox.ts";
import { race, report } from "./measure.ts";

const ROUNDS = Math.min(5, Number(process.env.SKEIN_BENCH_ROUNDS ?? 5));
const FILES = 2000;
const ENTRIES = 2000;
const TEXT = numberedLines(400);
const LAYOUTS = {
  "files, 15 to a directory": (at) => `${Math.floor(at / 450)}/${Math.floor(at / 15)}/${at}.txt`,
  "files in one directory": (at) => `${at}.txt`,
};

let changes = 0;

/** A job makes a contender, without its name, of an input. */
async function compare(unit, inputs, jobs) {
  for (const [title, job] of Object.entries(jobs)) {
    const contenders = inputs.map((input) => ({ name: `${input.count} ${unit}`, ...job(input) }));
    report(`Ten times as much: ${title}`, await race(contenders, { rounds: ROUNDS }), contenders[0].name);
  }
}

function snapshotOf(repo, paths) {
  return {
    before() {
      for (const path of paths) appendFileSync(repo.path(path), `change ${++changes}\n`);
    },
    run: () => repo.ok("snapshot"),
    after: (id) => assert.is(`${repo.storeGit("show", `${id}:${paths.at(-1)}`)}\n`, repo.read(paths.at(-1))),
  };
}

function withFiles(sandbox, count, pathOf) {
  const paths = Array.from({ length: count }, (_, at) => pathOf(at));
  const repo = sandbox.gitRepository(String(count));
  for (const path of paths) repo.write(path, `${path}\n${TEXT}`);
  return { count, repo, paths, aTenth: paths.filter((_, at) => at % 10 === 0) };
}

const FILE_JOBS = {
  "first snapshot": ({ repo, count }) => ({
    before() {
      rmSync(repo.store, { recursive: true, force: true });
      repo.sh("skein init && sync");
    },
    run: () => repo.json("snapshot"),
    after: ({ hashed }) => assert.is(hashed, count),
  }),
  "one changed file": ({ repo, paths }) => snapshotOf(repo, paths.slice(-1)),
  "a tenth of the files changed": ({ repo, aTenth }) => snapshotOf(repo, aTenth),
  "restore of a tenth of the files": ({ repo, aTenth }) => ({
    before() {
      const was = { id: repo.ok("snapshot"), text: repo.read(aTenth.at(-1)) };
      snapshotOf(repo, aTenth).before();
      return was;
    },
    run: ({ id }) => repo.ok("restore", id),
    after: (_, { text }) => assert.is(repo.read(aTenth.at(-1)), text),
  }),
};

/** Copies of a real entry, made through the library rather than by as many processes. */
async function withEntries(sandbox, count) {
  const repo = sandbox.repository({ a: TEXT }, String(count));
  const { objects, state } = openStore(repo.store);
  const first = await entryRecords.read(objects, repo.json("snapshot").entry);
  const entries = Array.from({ length: count - 1 }, (_, at) => ({ ...first, time: first.time + at + 1 }));
  const links = await objects.write((writer) =>
    Promise.all(entries.map((entry) => entryRecords.write(writer, entry))),
  );
  for (let start = 0; start < entries.length; start += 100) {
    await state.transact(async (tx) => {
      for (const [at, entry] of entries.slice(start, start + 100).entries())
        await appendEntry(tx, links[start + at], entry);
    });
  }
  return { count, repo };
}

const ENTRY_JOBS = {
  snapshot: ({ repo }) => snapshotOf(repo, ["a"]),
  undo: ({ repo }) => ({
    before() {
      const text = repo.read("a");
      const agent = new Agent(repo, "bench").prompt("A task");
      agent.write("a", `change ${++changes}\n`);
      agent.stop();
      return text;
    },
    run: () => repo.ok("undo"),
    after: (_, text) => assert.is(repo.read("a"), text),
  }),
  "listing the whole timeline": ({ repo, count }) => ({
    run: () => repo.ok("timeline", "--json", "-n", "0"),
    after: (text) => assert.ok(JSON.parse(text).entries.length >= count),
  }),
};

async function inSandbox(use) {
  const sandbox = new Sandbox();
  try {
    await use(sandbox);
  } finally {
    sandbox.remove();
  }
}

for (const [unit, pathOf] of Object.entries(LAYOUTS)) {
  await inSandbox((sandbox) =>
    compare(
      unit,
      [FILES, 10 * FILES].map((count) => withFiles(sandbox, count, pathOf)),
      FILE_JOBS,
    ),
  );
}
await inSandbox(async (sandbox) =>
  compare(
    "entries",
    [await withEntries(sandbox, ENTRIES), await withEntries(sandbox, 10 * ENTRIES)],
    ENTRY_JOBS,
  ),
);
