// What every State back end must do. `open` gives connections to one new, empty State.

import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { LeaseSpace } from "../../lib/store/lease.ts";
import { readEvents } from "../../lib/store/state/read-events.ts";
import { State } from "../../lib/store/state/state.ts";
import { Link } from "../../objects-format/cbor.ts";
import { encodeName } from "../../objects-format/name.ts";
import { holds } from "./property.ts";

const rejection = (promise) =>
  promise.then(
    () => assert.unreachable("it should have failed"),
    (error) => error,
  );

export function stateConformance(title, open) {
  const inner = suite(`State on ${title}`);
  const withStates = async (body) => {
    const { connect, loseEphemeral, remove } = await open();
    try {
      await body(new State(connect()), new State(connect()), loseEphemeral);
    } finally {
      await remove();
    }
  };
  const test = (name, body) => inner(name, () => withStates(body));

  test("values come back as they went in, to every connection", async (state, other) => {
    const value = {
      n: -(2 ** 40),
      text: "é\udcff",
      none: null,
      list: [true, ""],
      link: new Link("ab".repeat(32)),
    };
    await state.transact(async (tx) => {
      for (const key of ["k", "live/k"]) tx.put(key, value);
    });
    assert.equal(
      await other.read((view) => Promise.all([view.get("k"), view.get("live/k"), view.get("K")])),
      [value, value, undefined],
    );
  });

  test("large values are kept, replaced and deleted like small ones", async (state, other) => {
    for (const prefix of ["k/", "live/k/"]) {
      const put = (name, value) =>
        state.transact(async (tx) => (value ? tx.put(prefix + name, value) : tx.delete(prefix + name)));
      for (const [name, value] of [
        ["a", "1".repeat(99_000)],
        ["b", "2".repeat(99_000)],
        ["c", "3"],
        ["a", "4".repeat(99_000)],
        ["b"],
        ["d", "5"],
      ])
        await put(name, value);
      const rows = await other.read((view) => view.range({ prefix }));
      assert.equal(
        rows.map(([, value]) => value),
        ["4".repeat(99_000), "3", "5"],
      );
    }
  });

  test("a transaction that throws leaves no key and no event", async (state) => {
    const failing = state.transact(async (tx) => {
      tx.put("a", 1);
      tx.put("live/a", 1);
      tx.emit({ type: "t" });
      throw new Error("changed my mind");
    });
    assert.is((await rejection(failing)).message, "changed my mind");
    assert.equal(await state.read((view) => Promise.all([view.get("a"), view.get("live/a")])), [
      undefined,
      undefined,
    ]);
    assert.equal((await state.events(0)).events, []);
  });

  inner("reads and ranges match a sorted map, inside and after each transaction", async () => {
    const part = fc.constantFrom("a", "b", "B", "/", "\0", "é", "\uffee", "\u{1f600}", "\udc80", "~");
    const key = fc.array(part, { maxLength: 4 }).map((parts) => parts.join(""));
    const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
    const query = fc.record({
      under: fc.constantFrom("", "a", "b/"),
      after: optional(key),
      before: optional(key),
      reverse: fc.boolean(),
      limit: optional(fc.nat(9)),
    });
    const step = fc.record({
      writes: fc.array(fc.tuple(key, optional(fc.nat())), { maxLength: 120, size: "max" }),
      clear: fc.boolean(),
      query,
    });
    const order = (left, right) => Buffer.compare(encodeName(left), encodeName(right));

    const property = fc.asyncProperty(
      fc.constantFrom("k/", "live/k/"),
      fc.array(step, { maxLength: 6 }),
      (space, steps) =>
        withStates(async (state, other) => {
          const model = new Map();
          for (const { writes, clear, query } of steps) {
            const { under, reverse, limit } = query;
            const [after, before] = [query.after, query.before].map((bound) =>
              bound === undefined ? bound : space + bound,
            );
            const cleared = clear ? [...model.keys()].filter((each) => order(each, `${space}é`) < 0) : [];
            const changes = [
              ...cleared.map((each) => [each, undefined]),
              ...writes.map(([name, value]) => [space + name, value]),
            ];
            for (const [name, value] of changes)
              value === undefined ? model.delete(name) : model.set(name, value);
            const all = [...model].sort(([left], [right]) => order(left, right));
            const inRange = all.filter(
              ([name]) =>
                name.startsWith(space + under) &&
                (!after || order(name, after) > 0) &&
                (!before || order(name, before) < 0),
            );
            const check = async (view) => {
              assert.equal(await view.range({ prefix: space }), all);
              assert.equal(
                await view.range({ prefix: space + under, after, before, reverse, limit }),
                (reverse ? inRange.toReversed() : inRange).slice(0, limit),
              );
              for (const [name] of changes.slice(-3)) assert.is(await view.get(name), model.get(name));
            };
            await state.transact(async (tx) => {
              for (const [name, value] of changes)
                value === undefined ? tx.delete(name) : tx.put(name, value);
              await check(tx);
            });
            await other.read(check);
          }
        }),
    );
    await holds(property, 25);
  });

  test("concurrent transactions lose no update, and readers never see half of one", async (state, other) => {
    const bump = (connection, space) =>
      connection.transact(async (tx) => {
        const next = ((await tx.get(`${space}a`)) ?? 0) + 1;
        tx.put(`${space}a`, next);
        tx.put(`${space}z`, next);
        tx.emit({ type: space, next });
      });
    const look = (space) =>
      other.read(async (view) => {
        const first = await view.get(`${space}a`);
        await sleep(1);
        return [first, await view.get(`${space}z`)];
      });
    for (const space of ["k/", "live/k/"]) {
      const writers = Promise.all(Array.from({ length: 20 }, (_, at) => bump(at % 2 ? state : other, space)));
      for (let turn = 0; turn < 10; turn++) assert.is(...(await look(space)));
      await writers;
      assert.equal(await look(space), [20, 20]);
      const seen = (await state.events(0)).events
        .filter(({ type }) => type === space)
        .map(({ next }) => next);
      assert.equal(
        seen,
        Array.from({ length: 20 }, (_, at) => at + 1),
      );
    }
  });

  test("events page from any cursor in commit order, with the back end's time", async (state, other) => {
    const startedAt = Date.now();
    const times = [];
    for (let commit = 0; commit < 30; commit++) {
      const time = await state.transact(async (tx) => {
        tx.put("filler", new Uint8Array(20_000));
        for (let event = 0; event < commit % 3; event++) tx.emit({ type: "t", commit, event });
        return tx.now;
      });
      times.push(time);
    }
    const { events, gap } = await other.events(0);
    assert.equal([events.length, gap], [30, false]);
    assert.ok(
      events.every(
        ({ cursor, commit, time }, at) => cursor > (events[at - 1]?.cursor ?? 0) && time === times[commit],
      ),
    );
    assert.ok(times[0] >= startedAt && times.at(-1) <= Date.now());
    for (const [at, { cursor }] of events.entries())
      assert.equal((await other.events(cursor, 4)).events, events.slice(at + 1, at + 5));

    const cursor = await other.cursor();
    await state.transact(async (tx) => tx.emit({ type: "later" }));
    assert.equal(
      (await other.events(cursor)).events.map(({ type }) => type),
      ["later"],
    );
  });

  test("a follower on another connection gets each event once, in order", async (state, other) => {
    const seen = [];
    const following = (async () => {
      for await (const { events } of readEvents(other, { after: 0, limit: 6, types: ["t"], follow: true }))
        seen.push(...events.map(({ at }) => at));
    })();
    for (let at = 0; at < 6; at++) {
      await sleep(at % 3 === 0 ? 20 : 0);
      await state.transact(async (tx) => tx.emit({ type: "t", at }));
    }
    await following;
    assert.equal(seen, [0, 1, 2, 3, 4, 5]);
  });

  test("of transactions sent together, one that throws harms no other", async (state) => {
    const outcomes = await Promise.allSettled(
      Array.from({ length: 80 }, (_, at) =>
        state.transact(async (tx) => {
          tx.put("count", ((await tx.get("count")) ?? 0) + 1);
          if (at % 4 === 0) throw new Error("no");
        }),
      ),
    );
    assert.ok(outcomes.every(({ status }, at) => (status === "rejected") === (at % 4 === 0)));
    assert.is(await state.read((view) => view.get("count")), 60);
  });

  test("an operation id replays its result for the same input, and conflicts for another", async (state, other) => {
    const add = (connection, input) =>
      connection.transact(
        async (tx) => {
          tx.put("sum", ((await tx.get("sum")) ?? 0) + input.amount);
          tx.emit({ type: "added" });
          return { sum: await tx.get("sum") };
        },
        { id: "op", input },
      );
    const results = await Promise.all([
      add(state, { amount: 2, by: "x" }),
      add(other, { by: "x", amount: 2 }),
    ]);
    assert.equal(results, [{ sum: 2 }, { sum: 2 }]);
    assert.is((await rejection(add(state, { amount: 3, by: "x" }))).kind, "operation_reused");
    assert.is((await state.events(0)).events.length, 1);
  });

  test("one of many claims wins a lease, and a takeover fences the old holder", async (state, other) => {
    const leases = new LeaseSpace("lease");
    const claim = (connection, holder, takeover) =>
      connection.transact((tx) =>
        leases.acquire(tx, ["port"], { holder, term: { ttlMs: 60_000 }, data: null, takeover }),
      );
    const outcomes = await Promise.allSettled(
      Array.from({ length: 8 }, (_, at) => claim(at % 2 ? state : other, `h${at}`)),
    );
    assert.equal(outcomes.map(({ reason }) => reason?.kind ?? "won").sort(), [
      ...Array(7).fill("held"),
      "won",
    ]);
    const first = outcomes.find(({ value }) => value).value;
    assert.is((await claim(state, first.holder)).fence, first.fence);
    const second = await claim(other, "taker", true);
    assert.ok(second.fence > first.fence);
    assert.is(
      (await rejection(state.transact((tx) => leases.release(tx, ["port"], first.fence)))).kind,
      "stale",
    );
    await state.transact((tx) => leases.release(tx, ["port"], second.fence));
    assert.ok((await claim(state, first.holder)).fence > second.fence);
  });

  test("a lease lapses with its time or its parent, and fences rise even after ephemeral keys are lost", async (state, _, loseEphemeral) => {
    const leases = new LeaseSpace("live/lease");
    const claim = (name, holder, term) =>
      state.transact((tx) => leases.acquire(tx, [name], { holder, term, data: null }));
    const parent = await claim("parent", "a", { ttlMs: 60_000 });
    await claim("child", "a", leases.termUnder(["parent"], parent));
    assert.is((await rejection(claim("child", "b", { ttlMs: 1 }))).kind, "held");
    await claim("parent", "a", { ttlMs: 1 });
    await sleep(3);
    const taken = await claim("child", "b", { ttlMs: 60_000 });
    await loseEphemeral();
    assert.ok((await claim("child", "c", { ttlMs: 60_000 })).fence > taken.fence);
  });

  inner.run();
}

/** Behaves as a database across a network may: every step waits, and any function may be run again. */
export function unsteady(backend, seed) {
  const rolls = fc.sample(fc.nat(5), { seed, numRuns: 997 });
  let next = 0;
  const roll = () => rolls[next++ % rolls.length];
  const pause = () => (roll() === 0 ? sleep(1) : new Promise(setImmediate));
  const slowed = (view) => ({
    now: view.now,
    get: (key) => pause().then(() => view.get(key)),
    range: (bounds) => pause().then(() => view.range(bounds)),
  });
  const abandoned = Symbol("abandoned");
  const retried = (method) => async (body) => {
    for (let failures = 1 + (roll() % 2); failures > 0; failures--) {
      const attempt = backend[method](async (view) => {
        await body(slowed(view));
        throw abandoned;
      });
      await attempt.catch((error) => {
        if (error !== abandoned) throw error;
      });
      await pause();
    }
    return backend[method]((view) => body(slowed(view)));
  };
  return {
    view: retried("view"),
    update: retried("update"),
    events: (after, limit) => pause().then(() => backend.events(after, limit)),
    cursor: () => pause().then(() => backend.cursor()),
    wake: (cursor) => backend.wake(cursor),
    close: () => backend.close(),
  };
}
