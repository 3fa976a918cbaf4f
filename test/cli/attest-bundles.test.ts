import * as assert from "uvu/assert";
import { evidenceFor } from "../../lib/evidence/receipt-store.ts";
import { openStore } from "../../lib/store/store.ts";
import { attestedRepository, signerNumber, verdictOf } from "../support/attested-repository.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("signed bundles");
const CARRIER = "refs/skein/carrier";

function exchange(sandbox) {
  const sender = sandbox.repository({ a: "1" }, "sender");
  const key = sender.ok("key", "generate");
  const tip = `main=${sender.ok("snapshot", "-m", "private words")}`;
  sender.ok("sync", "bundle", tip, "--timeline", "--prompts", "--sign", "--as", "a", "-o", "../signed");
  const receiver = sandbox.directory("receiver");
  receiver.ok("init");
  return { sender, receiver, key, tip };
}

const objectsIn = (directory) => directory.storeGit("cat-file", "--batch-all-objects", "--batch-check");

test("import can require a trusted signer, and keeps nothing of a bundle without one", (sandbox) => {
  const { sender, receiver, key, tip } = exchange(sandbox);
  sender.ok("sync", "bundle", tip, "--as", "a", "-o", "../plain");
  const refusal = (...args) => receiver.skein("sync", "import", ...args).stderr;
  assert.match(receiver.ok("sync", "verify", "../signed"), `Signed by ${key}; trust was not checked`);
  assert.match(refusal("../plain", "--signer", key), "it has none");
  assert.match(refusal("../signed", "--signer", signerNumber(1).publicKey), "is not trusted");
  assert.match(refusal("../signed", "--require-signature"), "no key is trusted");
  receiver.ok("config", "sync.requireSignature", "true");
  receiver.ok("key", "trust", key, "--name", "a");
  assert.match(refusal("../plain"), "it has none");
  assert.is(objectsIn(receiver), "");
  assert.equal(receiver.json("sync", "import", "../signed").signer, { key, name: "a" });
  receiver.ok("key", "revoke", "a");
  assert.match(refusal("../signed"), "is revoked");
});

test("the signature covers every object: nothing can be added, dropped or swapped", (sandbox) => {
  const { sender, receiver, key, tip } = exchange(sandbox);
  const forger = sandbox.directory("forger");
  forger.git("init", "-q", "--bare", "--object-format=sha256");
  forger.git("fetch", "-q", "../signed", "refs/*:refs/*");
  sender.ok("sync", "bundle", tip.replace("main", "other"), "--as", "a", "-o", "../other");
  forger.git("fetch", "-q", "../other", `${CARRIER}:refs/other`);
  const [seal, carrier] = forger.git("rev-parse", CARRIER, `${CARRIER}^`).split("\n");
  const header = forger.read("../signed").split("\n\n")[0];
  const write = (type, input) => forger.git("hash-object", "-w", "-t", type, "--stdin", { input });
  const extra = write("blob", "smuggled");
  const edited = (commit, edit) =>
    write("commit", edit(forger.run("git", ["cat-file", "commit", commit]).stdout));
  const withTree = (commit, edit) => {
    const tree = forger.git("mktree", { input: edit(`${forger.git("ls-tree", commit)}\n`) });
    return edited(commit, (text) => text.replace(/^tree \w+/, `tree ${tree}`));
  };
  const over = (parent) => edited(seal, (text) => text.replace(carrier, parent));
  const importing = (last, text = header) => {
    const refs = text.replace(seal, last);
    const input = Buffer.from(`${refs.match(/^\w{64}/gm).join("\n")}\n`);
    const pack = forger.git("pack-objects", "--revs", "--stdout", "-q", { input, encoding: "buffer" });
    forger.write("../forged", Buffer.concat([Buffer.from(`${refs}\n\n`), pack]));
    return receiver.skein("sync", "import", "../forged", "--signer", key);
  };

  const addExtra = (rows) => `${rows}100644 blob ${extra}\textra\n`;
  const otherManifest = forger.git("rev-parse", "refs/other:skein-manifest");
  const otherHeader = forger
    .read("../other")
    .split("\n\n")[0]
    .replace(forger.git("rev-parse", "refs/other"), seal);
  const forgeries = {
    "a blob in the seal": importing(withTree(seal, addExtra)),
    "a blob in the carrier": importing(over(withTree(carrier, addExtra))),
    "words in the seal": importing(edited(seal, (text) => `${text}smuggled\n`)),
    "the prompt dropped": importing(
      over(
        withTree(carrier, (rows) =>
          rows.replace(/^.*blob.*\t\w{64}\n/gm, (row) =>
            forger.run("git", ["cat-file", "blob", row.slice(-65, -1)]).stdout.includes("private words")
              ? ""
              : row,
          ),
        ),
      ),
    ),
    "another manifest": importing(
      withTree(seal, (rows) => rows.replace(/\w+(?=\tskein-manifest)/, otherManifest)),
      otherHeader,
    ),
  };
  for (const [title, { stderr }] of Object.entries(forgeries))
    assert.match(stderr, "differs from what was signed", title);
  assert.match(importing(carrier).stderr, "it has none");
  assert.is(objectsIn(receiver), "");
  assert.is(importing(seal).status, 0);
});

test("attestations travel with their files, once, as signed and never as observed", async (sandbox) => {
  const sender = attestedRepository(sandbox);
  sender.ok("attest", "run");
  sender.ok("sync", "bundle", `main=${sender.ok("snapshot")}`, "--as", "a", "-o", "../bundle");
  const receiver = sandbox.directory("receiver");
  receiver.ok("init");
  receiver.ok("sync", "import", "../bundle");
  const { attestations } = receiver.json("sync", "import", "../bundle");
  const { evidence } = await evidenceFor(
    openStore(receiver.store),
    receiver.ok("rev-parse", "a/main^{tree}"),
  );
  assert.equal(
    evidence.map(({ signers, isObserved }) => [signers, isObserved]),
    [[[sender.ok("key", "show")], false]],
  );
  assert.is(
    verdictOf(sender, "--envelope", "-", { input: receiver.ok("cat-file", "-p", attestations[0]) }),
    "0 passed",
  );
  receiver.ok("fsck");
});

test.run();
