import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import * as assert from "uvu/assert";
import { pullObjects, pushObjects } from "../../../lib/operation/hub/transfer.ts";
import { openStore } from "../../../lib/store/store.ts";
import { Link } from "../../../objects-format/cbor.ts";
import { encodeRecord } from "../../../objects-format/record.ts";
import { TestHub } from "../../support/hub.ts";
import { sandboxSuite } from "../../support/suite.ts";

const test = sandboxSuite("objects through a hub");

test("a history arrives whole, only what is missing travels, and private links stay behind", async (sandbox) => {
  const hub = await TestHub.start(sandbox);
  hub.top.ok("hub", "repo", "add", "shop");
  const line = { hub: hub.url, repository: "shop", token: hub.token("shop"), timeoutMs: 60_000 };
  const [from, to] = [sandbox.repository({}, "from"), sandbox.repository({}, "to")];
  const commits = Array.from({ length: 300 }, (_, at) => {
    const merge = at % 7 === 6 ? `merge :${at - 3}\n` : "";
    const file = `M 100644 inline d${at % 5}/e/f${at % 11}\ndata ${String(at % 90).length}\n${at % 90}\n`;
    return `commit refs/heads/long\nmark :${at + 1}\ncommitter T <t@example.invalid> ${at} +0000\ndata 0\n${merge}${file}`;
  });
  from.storeGit("fast-import", "--quiet", { input: commits.join("") });
  const [tip, earlier] = ["long", "long~3"].map((name) => from.storeGit("rev-parse", name));
  const count = (...range) => from.storeGit("rev-list", "--objects", ...range).split("\n").length;
  const [source, target] = [openStore(from.store), openStore(to.store)];

  assert.is(await pushObjects(line, source.objects, [earlier]), count(earlier));
  assert.is(await pullObjects(line, target, [earlier]), count(earlier));
  assert.is(await pushObjects(line, source.objects, [tip]), count(tip) - count(earlier));
  assert.is(await pushObjects(line, source.objects, [tip]), 0);

  const [record, large, words] = await source.objects.write(async (writer) => {
    const ids = [
      await writer.add("blob", randomBytes(9_000_000)),
      await writer.add("blob", Buffer.from("words")),
    ];
    const links = [new Link(tip), new Link(ids[0]), new Link(ids[1], true)];
    return [await writer.add("blob", encodeRecord({ kind: "note", version: 1, links })), ...ids];
  });
  assert.is(await pushObjects(line, source.objects, [record]), 2);
  assert.is(await pullObjects(line, target, [record]), count(tip) - count(earlier) + 2);
  assert.is(to.storeGit("rev-list", "--objects", tip), from.storeGit("rev-list", "--objects", tip));
  assert.equal([await target.objects.has(large), await target.objects.has(words)], [true, false]);

  const commit = `tree ${"1".repeat(64)}\nauthor T <t> 0 +0000\ncommitter T <t> 0 +0000\n\n`;
  for (const [status, body] of [
    [424, gzipSync(`commit ${commit.length}\0${commit}`)],
    [400, gzipSync("blob 9\0short")],
    [400, gzipSync("blob 1\0a").subarray(0, -3)],
    [400, gzipSync("blob 99999999999999\0")],
    [400, Buffer.from("not gzip")],
  ])
    assert.is((await hub.call("/v1/repos/shop/objects/write", { token: line.token, body })).status, status);
  from.storeGit("update-ref", "-d", "refs/heads/long");
});

test.run();
