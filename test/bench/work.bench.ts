// Claims, briefings and edit hooks in a store with 10,000 pieces of work and 1,000,000 journal events.
import * as assert from "uvu/assert";
import { nextInSequence } from "../../lib/store/state/key-space.ts";
import { openStore } from "../../lib/store/store.ts";
import { takeClaim } from "../../lib/work/claims.ts";
import { recordEvent } from "../../lib/work/events.ts";
import { noteRecords } from "../../lib/work/notes.ts";
import { indexTerms } from "../../lib/work/terms.ts";
import { Agent, parseReply } from "../support/agent.ts";
import { numberedLines, Sandbox } from "../support/sandbox.ts";
import { bareNode, race, report } from "./measure.ts";

const ROUNDS = Number(process.env.SKEIN_BENCH_ROUNDS ?? 15);
const [ITEMS, EVENTS, ITEMS_A_TRANSACTION] = [10_000, 1_000_000, 100];
const VERBS = ["Fix", "Speed up", "Document", "Test", "Rework"];
const NOUNS = ["parser", "cache", "login", "billing", "search", "export", "upload"];

const titleOf = (id) => `${VERBS[id % VERBS.length]} the ${NOUNS[id % NOUNS.length]} of module${id % 500}`;

/** What as many `work start` calls would leave, among other events. All is unfinished, and half is claimed. */
async function fill(repo) {
  const { state, objects } = openStore(repo.store);
  const titles = await objects.write(async (writer) => {
    const links = [];
    for (let id = 1; id <= ITEMS; id++)
      links[id] = await noteRecords.write(writer, { by: `cli:s${id}`, title: titleOf(id) });
    return links;
  });
  for (let batch = 0; batch < ITEMS / ITEMS_A_TRANSACTION; batch++) {
    await state.transact(async (tx) => {
      for (let at = 0; at < ITEMS_A_TRANSACTION; at++) {
        const id = await nextInSequence(tx, "work");
        const [actor, note] = [`cli:s${id}`, titles[id]];
        const lists = { members: [], paths: [`src/m${id}`], dependsOn: [], waitingOn: [], stints: [] };
        const work = { id, key: `k${id}`, title: note, ...lists, created: tx.now };
        const claimed = id % 2 ? await takeClaim(tx, work, actor, { checkout: "main", time: 0 }) : work;
        await recordEvent(tx, claimed, { kind: id % 2 ? "start" : "plan", actor, note });
        indexTerms(tx, id, titleOf(id), work.key, work.paths[0]);
      }
    });
    for (let part = 0; part < 10; part++) {
      await state.transact(async (tx) => {
        for (let at = 0; at < (EVENTS * ITEMS_A_TRANSACTION) / ITEMS / 10; at++)
          tx.emit({ type: "task-similar", actor: `cli:s${batch}`, other: `cli:s${at}` });
      });
    }
  }
  assert.ok((await state.cursor()) > EVENTS);
}

const sandbox = new Sandbox();
try {
  const files = Object.fromEntries(
    Array.from({ length: ROUNDS + 1 }, (_, at) => [`f${at}.txt`, numberedLines(600)]),
  );
  const [large, empty] = [sandbox.repository(files, "large"), sandbox.repository(files, "empty")];
  await fill(large);
  const command = (name, args, expected) => ({
    name,
    before: (round) => args(round),
    run: (words) => large.ok("work", ...words),
    after: (output) => assert.match(output, expected),
  });
  const editHook = (name, repo) => {
    const agent = new Agent(repo, "editor").prompt("A task");
    return {
      name,
      before: (round) => agent.payload("PreToolUse", agent.editCall(`f${round}.txt`, "line 9\n", "nine\n")),
      run: (input) => repo.skein("hook", "claude", { input }),
      after: (result) => assert.equal(parseReply(result), {}),
    };
  };
  const contenders = [
    bareNode(empty),
    command(
      "claim new work",
      (at) => ["start", "--session", `n${at}`, "--key", `new${at}`, titleOf(at), `lib/n${at}`],
      "Claimed",
    ),
    command("claim by key", (at) => ["start", "--session", `c${at}`, "--key", `k${2 * at + 2}`], "Claimed"),
    command("briefing", (at) => ["briefing", "--session", `r${at}`], "More: skein"),
    {
      name: "briefing by the session's hook",
      before: (round) => new Agent(large, `starter-${round}`),
      run: (agent) => agent.send("SessionStart"),
      after: ({ note }) => assert.match(note, "Not shown"),
    },
    command("search, three words", (at) => ["search", ...titleOf(at + 1).split(" ")], "module"),
    command("overview", () => ["overview"], "Ready"),
    {
      ...command("checkpoint, one changed file", () => [], "Recorded"),
      before: (round) => {
        large.write(`f${ROUNDS}.txt`, numberedLines(600, { 1: `round ${round}` }));
        return ["checkpoint", "--session", "s1", "-m", `Step ${round}`];
      },
    },
    command(
      "takeover from a silent lead",
      (at) => ["takeover", "--force", "--session", `t${at}`, `k${2 * at + 3}`],
      "in place of",
    ),
  ];
  const title = `${ITEMS} pieces of work and ${EVENTS} other events, no daemon`;
  // First, while both stores have the same sessions.
  const hooks = [bareNode(empty), editHook("in this store", large), editHook("in an empty one", empty)];
  report(`An edit hook: ${title}`, await race(hooks, { rounds: ROUNDS }), "node -e 0");
  report(`Work: ${title}`, await race(contenders, { rounds: ROUNDS }), "node -e 0");
} finally {
  sandbox.remove();
}
