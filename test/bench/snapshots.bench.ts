// Snapshots, diff, restore and undo beside Git and Jujutsu, on copies of the trees in SKEIN_BENCH_TREES.
// SKEIN_BENCH_ROWS, a regular expression, selects rows by title.
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as assert from "uvu/assert";
import { hookCommand } from "../../lib/setup/launch.ts";
import { Agent, parseReply } from "../support/agent.ts";
import { withMcp } from "../support/mcp.ts";
import { Sandbox, SKEIN } from "../support/sandbox.ts";
import { bareNode, peakMemory, race, report } from "./measure.ts";
import { peersOver } from "./peers.ts";
import { checkingDaemon } from "./served.ts";

const TREES = process.env.SKEIN_BENCH_TREES?.split(delimiter) ?? [];
const ROWS = new RegExp(process.env.SKEIN_BENCH_ROWS ?? "", "i");
const ROUNDS = Number(process.env.SKEIN_BENCH_ROUNDS ?? 15);
const LARGE_TREE_FILES = 20_000;
const MANY = 1000;
// Long enough for watchers to hear of a change, and for its file time to be in the past.
const SETTLE_MS = 30;

function skein(repo, name, store, hasDaemon) {
  const command = `"${process.execPath}" "${SKEIN}"${hasDaemon ? "" : ` --data-dir "${store}"`}`;
  const stop = () => repo.run("sh", ["-c", `${command} daemon stop`]);
  return {
    name,
    command,
    store,
    stop,
    reset() {
      stop();
      rmSync(store, { recursive: true, force: true });
      repo.sh(
        `${command} init && ${command} ${hasDaemon ? "daemon start" : "config daemon.autoStart false"}`,
      );
    },
    snapshot: `${command} snapshot`,
    foundUnchanged: ({ stdout }, id) => stdout === `${id}\n`,
    diff: (id) => `${command} diff ${id}`,
    restore: (id) => `${command} restore ${id}`,
    latest: () => JSON.parse(repo.sh(`${command} timeline --json -n 1`)).entries[0].revision,
    read: (id, path) => repo.git(`--git-dir=${store}`, "cat-file", "blob", `${id}:${path}`),
  };
}

class Bench {
  changes = 0;

  constructor(sandbox, tree) {
    sandbox.allowDaemon().timeoutMs = 20 * 60_000;
    const repo = sandbox.directory("repo");
    repo.sh(`cp -R "${resolve(tree)}/." . && rm -rf .git && git init -q && echo /.jj > .git/info/exclude`);
    // Into one pack, which is quicker to write and to remove.
    repo.sh("git -c core.compression=0 -c core.bigFileThreshold=1 add -A");
    const files = repo.commit().git("ls-files", "--stage", "--eol").split("\n");
    // Not those whose line ends Git converts, which it would not restore byte for byte.
    const plainText = /^100644 .*\ti\/lf +w\/lf +attr\/(?![^\t]*crlf)[^\t]*\t([\w/-]+\.[a-z]{1,4})$/;
    const texts = files.flatMap((line) => plainText.exec(line)?.[1] ?? []);
    this.repo = repo;
    this.isLarge = files.length > LARGE_TREE_FILES;
    this.label = `${basename(tree)}, ${files.length} files`;
    this.texts = texts;
    this.choose(texts);
    this.alone = skein(repo, "skein", join(sandbox.root, "alone"), false);
    this.served = skein(repo, "skein, daemon", repo.path(".git/skein"), true);
    this.tools = [...peersOver(repo), this.alone, this.served];
  }

  /** The files to change, spread over the tree. */
  choose(texts) {
    this.many = [
      ...new Set(Array.from({ length: MANY }, (_, at) => texts[Math.floor((at * texts.length) / MANY)])),
    ];
    this.one = [this.many[this.many.length >> 1]];
  }

  /** Returns the line that each file gained. */
  async change(paths) {
    const line = `change ${++this.changes};`;
    for (const path of paths) appendFileSync(this.repo.path(path), `${line}\n`);
    await sleep(SETTLE_MS);
    return line;
  }

  /** Lets a tool take in what the others have changed. */
  catchUp(tool) {
    this.repo.sh(tool.snapshot);
    return tool.latest();
  }

  assertStored(tool, paths) {
    const id = tool.latest();
    for (const path of new Set([paths[0], paths.at(-1)]))
      assert.is(tool.read(id, path), this.repo.read(path).replace(/\n$/, ""), `${tool.name} missed ${path}`);
  }

  async row(title, contenders, options) {
    if (!ROWS.test(title)) return;
    const checked = contenders.map(({ tool, ...contender }) =>
      !tool || tool.isPeer
        ? contender
        : checkingDaemon(contender, this.repo.sandbox, tool.store, tool === this.served),
    );
    const results = await race(checked, { rounds: ROUNDS, ...options });
    const peers = this.tools.filter(({ isPeer, name }) => isPeer && results[name]).map(({ name }) => name);
    const [best] = peers.sort((left, right) => results[left].median - results[right].median);
    report(`${title}: ${this.label}`, results, best ?? contenders[0].name);
  }

  async firstSnapshot() {
    const first = this.tools.map((tool) => ({
      tool,
      name: tool.name,
      before: () => {
        tool.reset();
        // Or the writes of one tool would slow the next.
        this.repo.sh("sync");
      },
      run: () => this.repo.sh(tool.snapshot),
      after: () => this.assertStored(tool, this.many),
    }));
    await this.row("First snapshot", first, { rounds: this.isLarge ? 1 : 5, warmUp: 0 });
    if (!ROWS.test("First snapshot")) for (const { before, run } of first) run(before());
    const sizes = this.tools.map(
      ({ name, store }) => `${name} ${Number.parseInt(this.repo.sh(`du -sm "${store}"`), 10)}`,
    );
    console.log(`  MB on disk afterwards: ${sizes.join("; ")}`);
  }

  snapshots(paths) {
    return this.tools.map((tool) => ({
      tool,
      name: tool.name,
      before: () => this.prepare(tool, paths),
      run: () => this.repo.sh(tool.snapshot),
      after: () => this.assertStored(tool, paths),
    }));
  }

  noChange() {
    const contenders = this.tools.map((tool) => ({
      tool,
      name: tool.name,
      before: () => this.prepare(tool, []),
      run: () => this.repo.run("sh", ["-ec", tool.snapshot]),
      after: (result, { id }) =>
        assert.ok(tool.foundUnchanged(result, id), `${tool.name} did not find the same files`),
    }));
    return this.row("No change", contenders);
  }

  async prepare(tool, paths) {
    const id = this.catchUp(tool);
    const before = paths.map((path) => this.repo.read(path));
    return { id, before, line: await this.change(paths) };
  }

  /** The installed hook command, which reaches the daemon if the store has one. */
  hook(tool, event, prepare) {
    const agent = new Agent(this.repo, "bench");
    const env = tool === this.served ? {} : { SKEIN_DIR: tool.store };
    const send = (name, fields) =>
      this.repo.run("sh", ["-c", hookCommand("claude")], { env, input: agent.payload(name, fields) });
    return {
      tool,
      name: `${tool.name}: ${event} hook`,
      before: async () => {
        send(...prepare);
        await this.change(this.one);
      },
      run: () => send(event, { prompt: "A task" }),
      after: (result) => {
        parseReply(result);
        this.assertStored(tool, this.one);
      },
    };
  }

  oneFile() {
    const hooks = [this.alone, this.served].flatMap((tool) => [
      this.hook(tool, "UserPromptSubmit", ["Stop"]),
      this.hook(tool, "Stop", ["UserPromptSubmit", { prompt: "A task" }]),
    ]);
    const withServer = (tool, use) =>
      withMcp(this.repo, { env: { SKEIN_DIR: tool.store } }, (call) =>
        use({
          tool,
          name: `${tool.name}: MCP snapshot`,
          before: () => this.prepare(tool, this.one),
          run: () => call("snapshot"),
          after: () => this.assertStored(tool, this.one),
        }),
      );
    return withServer(this.alone, (alone) =>
      withServer(this.served, (served) =>
        this.row("One changed file", [
          ...this.snapshots(this.one),
          ...hooks,
          alone,
          served,
          bareNode(this.repo),
        ]),
      ),
    );
  }

  diff() {
    const contenders = this.tools.map((tool) => ({
      tool,
      name: tool.name,
      before: () => this.prepare(tool, this.one),
      run: ({ id }) => this.repo.sh(tool.diff(id)),
      after: (patch, { line }) => assert.match(patch, `+${line}`),
    }));
    return this.row("Diff of one changed file", contenders);
  }

  restores(paths) {
    return this.tools.map((tool) => ({
      tool,
      name: tool.name,
      before: () => this.prepare(tool, paths),
      run: ({ id }) => this.repo.sh(tool.restore(id)),
      after: (_, { before }) =>
        assert.ok(
          paths.every((path, at) => this.repo.read(path) === before[at]),
          `${tool.name} did not restore them`,
        ),
    }));
  }

  /** The peers have no undo of one agent's turn: their restore stands in for it. */
  restoreAndUndo() {
    const undos = [this.alone, this.served].map((tool) => ({
      tool,
      name: `${tool.name}: undo`,
      before: async () => {
        const agent = new Agent(this.repo, "bench");
        const env = { SKEIN_DIR: tool.store };
        agent.send = (event, fields) =>
          parseReply(this.repo.skein("hook", "claude", { env, input: agent.payload(event, fields) }));
        const before = this.repo.read(this.one[0]);
        agent.prompt("A task").write(this.one[0], `${before}change ${++this.changes};\n`);
        agent.stop();
        await sleep(SETTLE_MS);
        return before;
      },
      run: () => this.repo.sh(`${tool.command} undo`),
      after: (_, before) => assert.is(this.repo.read(this.one[0]), before),
    }));
    return this.row("Restore or undo of one file", [...this.restores(this.one), ...undos]);
  }

  async memory() {
    if (!ROWS.test("Memory")) return;
    const show = (name, megabytes) =>
      console.log(`  ${name.padEnd(40)} ${megabytes.toFixed(0).padStart(5)} MB`);
    const peakOf = (tool) => peakMemory(this.repo, "sh", ["-c", tool.snapshot]);
    console.log(`\nMemory: ${this.label}`);
    await this.change(this.one);
    for (const tool of this.tools) show(`${tool.name}: one changed file, peak`, peakOf(tool));
    this.alone.reset();
    show("skein: first snapshot, peak", peakOf(this.alone));
    await sleep(12_000);
    const status = readFileSync(`/proc/${this.repo.json("daemon", "status").pid}/status`, "utf8");
    const field = (name) => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(status)[1]) / 1024;
    show("the daemon: peak in all of the above", field("VmHWM"));
    show("the daemon: idle", field("VmRSS"));
  }

  run() {
    return this.rows().finally(() => {
      for (const tool of this.tools) tool.stop();
    });
  }

  async rows() {
    const few = { rounds: Math.min(ROUNDS, 5), warmUp: this.isLarge ? 0 : 1 };
    await this.firstSnapshot();
    const stored = this.tools.flatMap((tool) => (tool.paths ? [new Set(tool.paths())] : []));
    this.choose(this.texts.filter((path) => stored.every((paths) => paths.has(path))));
    await this.noChange();
    await this.oneFile();
    await this.row(`${this.many.length} changed files`, this.snapshots(this.many), few);
    await this.diff();
    await this.restoreAndUndo();
    await this.row(`Restore of ${this.many.length} files`, this.restores(this.many), few);
    if (process.platform === "linux") await this.memory();
  }
}

if (TREES.length === 0) console.log(`\nSnapshots: skipped; set SKEIN_BENCH_TREES=DIR${delimiter}DIR`);
for (const tree of TREES) {
  const sandbox = new Sandbox();
  try {
    await new Bench(sandbox, tree).run();
    // The peers' loose objects take minutes to remove one at a time.
    sandbox.directory(".").run("sh", ["-c", "find . -type f -print0 | xargs -0 -P 16 -n 500 rm -f"]);
  } finally {
    sandbox.remove();
  }
}
