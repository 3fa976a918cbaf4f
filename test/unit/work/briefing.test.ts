import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import * as assert from "uvu/assert";
import { createContext, perform } from "../../../lib/operation/context.ts";
import { acknowledgeBriefing, briefWork } from "../../../lib/work/briefing/briefing.ts";
import { searchWork } from "../../../lib/work/browse.ts";
import { startWork } from "../../../lib/work/start.ts";
import { SEED } from "../../support/property.ts";
import { sandboxSuite } from "../../support/suite.ts";

const test = sandboxSuite("work briefings");
const ROUNDS = Number(process.env.SKEIN_TEST_BRIEFING_ROUNDS ?? 12);
const contextOf = (repo, session) => createContext({ cwd: repo.root, env: repo.sandbox.env, session });
const sample = (arbitrary, numRuns, salt = 0) =>
  fc.sample(arbitrary, { seed: SEED + salt, numRuns, unbiased: true });

test("among writers, readers and kills, each reader gets every event in order, and no ack skips one", async (sandbox) => {
  const repo = sandbox.repository({});
  const acknowledgedWrites = [];
  let killed = 0;
  const write = async (writer) => {
    let usual = 200;
    for (const [round, [share, isKilled]] of sample(
      fc.tuple(fc.integer({ min: 40, max: 110 }), fc.boolean()),
      ROUNDS,
      writer,
    ).entries()) {
      const [title, began] = [`t${writer}x${round}`, performance.now()];
      const { child, done } = repo.startSkein(["work", "start", "--session", `writer${writer}`, title]);
      const timer = isKilled && setTimeout(() => child.kill("SIGKILL"), (usual * share) / 100);
      const { status, signal, stderr } = await done;
      clearTimeout(timer);
      if (signal) killed++;
      else {
        assert.is(status, 0, stderr);
        acknowledgedWrites.push(title);
        usual = performance.now() - began;
      }
    }
  };
  // Reading writes nothing, so a reader that dies there only loses its pages. One that acknowledges is really killed.
  const reader = (name) => ({
    name,
    context: contextOf(repo, name),
    kept: [],
    deliveries: [],
    places: [0],
    usual: 200,
  });
  const read = async (self, { limit, diesAtPage, repeats, diesInAck }) => {
    const { name, context, kept, deliveries } = self;
    const events = [];
    let [page, result] = [undefined, undefined];
    for (let number = 0; !result?.delivery; number++) {
      const through = result?.through;
      result = await perform(context, briefWork, { page, limit });
      if (number === diesAtPage) return;
      assert.equal([result.through, result.gap], [through ?? result.through, 0]);
      events.push(...result.events);
      page = result.page;
      if (page)
        assert.is(
          await perform(context, acknowledgeBriefing, { delivery: page }).catch(({ kind }) => kind),
          "bad_input",
        );
      await sleep(10);
    }
    const place = result.through - events.length;
    assert.ok(self.places.includes(place), `it began after ${place}, and not ${self.places}`);
    kept.push(...events.slice(kept.length - place));
    if (diesInAck && events.length > 0) {
      const began = performance.now();
      const { child, done } = repo.startSkein(["work", "ack", "--session", name, result.delivery]);
      const timer = setTimeout(() => child.kill("SIGKILL"), (self.usual * diesInAck) / 100);
      const { signal } = await done;
      clearTimeout(timer);
      self.usual = signal ? self.usual * 1.3 : performance.now() - began;
      self.places = signal ? [place, result.through] : [result.through];
      return;
    }
    deliveries.push(result.delivery);
    await perform(context, acknowledgeBriefing, { delivery: result.delivery });
    self.places = [result.through];
    if (repeats)
      await perform(context, acknowledgeBriefing, { delivery: deliveries[deliveries.length >> 1] });
  };
  const readers = ["one", "two"].map(reader);
  let isWriting = true;
  const habit = fc.record({
    limit: fc.integer({ min: 1, max: 5 }),
    diesAtPage: fc.nat(6),
    repeats: fc.boolean(),
    diesInAck: fc.option(fc.integer({ min: 70, max: 110 }), { freq: 2 }),
  });
  const reading = readers.map(async (each, at) => {
    const habits = sample(habit, 200, at);
    for (let round = 0; isWriting; round++)
      await Promise.all([read(each, habits[round % habits.length]), sleep(150)]);
    await read(each, { limit: 3 });
  });
  await Promise.all([1, 2, 3].map(write)).finally(() => {
    isWriting = false;
  });
  await Promise.all(reading);

  const journal = repo
    .ok("journal", "--json", "--type", "work")
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.ok(killed > 0);
  for (const { kept } of readers) {
    assert.equal(
      kept.map(({ number, actor }) => [number, actor]),
      journal.map(({ actor }, at) => [at + 1, actor]),
    );
    assert.equal(
      acknowledgedWrites.filter((title) => !kept.some((event) => event.title === title)),
      [],
    );
  }
  const foreign = await perform(readers[0].context, acknowledgeBriefing, {
    delivery: readers[1].deliveries.at(-1),
  }).catch(({ kind }) => kind);
  assert.is(foreign, "bad_input");
});

test("search finds just the work that has every word, newest first, across pages", async (sandbox) => {
  const context = contextOf(sandbox.repository({}));
  const words = fc.subarray(["cache", "parser", "Émile", "retry", "検索機能", "v2"], {
    minLength: 1,
    maxLength: 4,
  });
  const typed = {
    cache: "cached",
    parser: "Parsers",
    Émile: "emile",
    retry: "retries",
    検索機能: "検索",
    v2: "V2",
  };
  const titles = sample(words, 25);
  for (const title of titles) await perform(context, startWork, { title: title.join(" "), unclaimed: true });
  for (const query of sample(words, 25, 1)) {
    const found = [];
    let after: string | undefined;
    do {
      const page = await perform(context, searchWork, {
        words: query.map((word) => typed[word]),
        limit: 3,
        after,
      });
      found.push(...page.work.map(({ id }) => id));
      after = page.next;
    } while (after);
    assert.equal(
      found,
      titles
        .flatMap((title, at) => (query.every((word) => title.includes(word)) ? `w${at + 1}` : []))
        .reverse(),
    );
  }
});

test.run();
