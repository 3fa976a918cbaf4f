import fc from "fast-check";
import * as assert from "uvu/assert";
import { endIntent } from "../../../lib/coordination/intent.ts";
import {
  askForLease,
  handOverLease,
  listLeases,
  releaseLease,
  takeLease,
} from "../../../lib/coordination/leases/lease-operations.ts";
import { collectNotices } from "../../../lib/coordination/notices.ts";
import { locate } from "../../../lib/source/checkout.ts";
import { openStore } from "../../../lib/store/store.ts";
import { holds } from "../../support/property.ts";
import { sandboxSuite } from "../../support/suite.ts";

const test = sandboxSuite("requests");
const step = fc.tuple(
  fc.nat(2),
  fc.constantFrom("take", "release", "ask", "ask", "withdraw", "grant", "decline", "listen"),
);

test("in any order of events there is one holder, and each request has one outcome at most, told once", async (sandbox) => {
  const repo = sandbox.repository({});
  const [store, { checkout }] = [openStore(repo.store), locate(repo.root, sandbox.env)];
  let round = 0;
  const play = async (steps) => {
    const name = `thing-${round++}`;
    const actors = [0, 1, 2].map((at) => `cli:${name}-${at}`);
    const as = (actor, operation, input) =>
      operation.run({ store, checkout, actor }, { name, wait: 0, ...input }).catch((error) => {
        if (!["held", "not_found"].includes(error.kind)) throw error;
      });
    let holder: string | undefined;
    const [asked, heard] = [new Map(), new Map()];
    const count = (map, actor, more) => map.set(actor, (map.get(actor) ?? 0) + more);
    let [waiting, declined] = [[], []];
    const changeHands = (to) => {
      [holder, waiting, declined] = [to, [], []];
    };
    const listen = async (actor) => {
      for (const line of await collectNotices(store, actor)) {
        if (line.includes("asks you"))
          assert.ok(actor === holder && waiting.some((each) => line.startsWith(each)));
        else if (!line.includes("will follow")) count(heard, actor, 1);
      }
      assert.ok((heard.get(actor) ?? 0) <= (asked.get(actor) ?? 0) - Number(waiting.includes(actor)));
    };
    await as(actors[0], takeLease);
    changeHands(actors[0]);
    for (const [at, action] of steps) {
      const actor = actors[at];
      if (action === "listen") await listen(actor);
      else if (action === "take") {
        assert.is(Boolean(await as(actor, takeLease)), !holder || holder === actor);
        if (!holder) changeHands(actor);
      } else if (action === "release") {
        await as(actor, releaseLease);
        if (holder === actor) changeHands(undefined);
      } else if (action === "withdraw") {
        await as(actor, askForLease, { withdraw: true });
        if (waiting.includes(actor)) count(asked, actor, -1);
        waiting = waiting.filter((each) => each !== actor);
      } else if (action === "ask") {
        await as(actor, askForLease);
        if (!holder || [holder, ...waiting, ...declined].includes(actor)) continue;
        waiting.push(actor);
        count(asked, actor, 1);
        // Requests are ordered by their time.
        await new Promise((resolve) => setTimeout(resolve, 2));
      } else {
        const answer = await as(actor, handOverLease, { decline: action === "decline" });
        assert.is(Boolean(answer), actor === holder && waiting.length > 0);
        if (answer && action === "grant") changeHands(waiting[0]);
        else if (answer) [declined, waiting] = [[...declined, ...waiting], []];
      }
      const { leases } = await as(actor, listLeases);
      assert.is(leases.find((lease) => lease.name === name)?.holder, holder);
    }
    for (const actor of actors) await listen(actor);
    await as(holder ?? actors[0], releaseLease);
    for (const actor of actors) await as(actor, endIntent);
  };
  await holds(fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 25 }), play), 25);
});

test.run();
