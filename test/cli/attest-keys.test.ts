import { chmodSync, statSync, symlinkSync } from "node:fs";
import * as assert from "uvu/assert";
import {
  attestedRepository,
  editJson,
  POLICY,
  signerNumber,
  verdictOf,
} from "../support/attested-repository.ts";
import { sigstoreSigner, verifyWithSigstore } from "../support/sigstore.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("keys and signed records");

test("a private key is private, outside the source, and never replaced", (sandbox) => {
  const repo = sandbox.gitRepository("repo");
  const { file, public_key } = repo.json("key", "generate");
  assert.equal(
    [file, statSync(file).mode & 0o777],
    [`${sandbox.home}/.config/skein/keys/default.pem`, 0o600],
  );
  assert.match(repo.skein("key", "generate").stderr, "is there already");
  assert.is(repo.ok("key", "show"), public_key);
  assert.not.equal(repo.ok("key", "generate", { env: { SKEIN_KEY: "../other.pem" } }), public_key);

  symlinkSync(repo.root, `${sandbox.root}/link`);
  for (const path of ["./key", "../link/key.pem"])
    assert.match(repo.skein("key", "generate", path).stderr, "must not lie in the source");
  const pem = sandbox.directory("home").read(".config/skein/keys/default.pem");
  assert.not.match(
    repo.skein("key", "show", { env: { SKEIN_KEY: pem } }).stderr,
    pem.split("\n")[1].slice(-20),
  );
  assert.match(
    repo.write("../junk.pem", "junk", 0o600).skein("key", "show", "../junk.pem").stderr,
    "not an unencrypted Ed25519 key",
  );
  chmodSync(file, 0o640);
  assert.match(repo.skein("key", "show").stderr, "chmod 600");
});

test("trust and revoke keep the policy's comments and line ends", (sandbox) => {
  const [one, two] = [1, 2].map((number) => signerNumber(number).publicKey);
  const repo = sandbox.gitRepository("repo", {
    [POLICY]: '\ufeff{\r\n\t// ours\r\n\t"repository": "r",\r\n}\r\n',
  });
  repo.ok("key", "trust", one, "--name", "laptop", "--controller", "team");
  repo.ok("key", "trust", one, "--name", "laptop", "--approver");
  repo.ok("key", "trust", two, "--name", "desktop");
  assert.not(repo.json("key", "trust", two, "--name", "again").is_new);
  assert.equal(repo.json("key", "revoke", "laptop").revoked, [{ name: "laptop", key: one }]);
  const text = repo.read(POLICY);
  assert.match(text, /^\ufeff\{\r\n\t\/\/ ours\r\n/);
  assert.not.match(text, /[^\r]\n/);
  assert.is(text.match(/"revoked": true/g).length, 2);
  for (const [args, cause] of [
    [["trust", one, "--name", "back"], "is revoked"],
    [["trust", `ed25519:${"A".repeat(43)}=`, "--name", "weak"], "expected a public key"],
    [["trust", signerNumber(3).publicKey], "--name"],
    [["revoke", "nobody"], "lists no key"],
  ])
    assert.match(repo.skein("key", ...args).stderr, cause);
  assert.is(repo.read(POLICY), text);
});

test("revoking a key voids what it signed, once that is on the base", (sandbox) => {
  const repo = attestedRepository(sandbox);
  repo.ok("attest", "run");
  repo.ok("key", "revoke", repo.ok("key", "show"));
  assert.is(verdictOf(repo), "0 passed");
  assert.is(verdictOf(repo.commit(), "--head", "HEAD~1"), "3 revoked_key");
});

test("a record's signature verifies for that record and a trusted key only", async (sandbox) => {
  const repo = sandbox.repository();
  const key = repo.ok("key", "generate");
  const [id, other] = [1, 2].map((n) => repo.ok("mkrecord", { input: `{"kind":"note","version":${n}}` }));
  const text = repo.ok("sign-record", id.slice(0, 8));
  verifyWithSigstore(text, key);
  const verify = (input, ...args) => {
    const { status, stdout } = repo.skein("verify-record", ...args, { input });
    return `${status} ${stdout.match(/(?<=^\w{64} )\w+/gm) ?? ""}`;
  };
  assert.is(verify(text), "2 ");
  assert.is(verify("", "--signer", key), "2 ");
  assert.is(verify(text, "--signer", key, "--record", id), "0 trusted");
  assert.is(verify(text, "--signer", signerNumber(1).publicKey), "1 unknown_key");
  repo.ok("key", "trust");
  assert.is(verify(text), "2 ", "the working files cannot add a key");
  repo.commit().git("checkout", "-qb", "topic");
  const both = repo.ok("sign-record", "--stdin", { input: `${id}\n${other}\n` });
  assert.is(verify(both, "--record", other.slice(0, 8)), "1 other_record,trusted");
  const { payload, payloadType } = JSON.parse(text);
  assert.is(verify(text.replace(payload, btoa(atob(payload).replace(id, other)))), "1 altered");
  const theirs = sigstoreSigner();
  assert.is(verify(await theirs.sign(payloadType, atob(payload)), "--signer", theirs.key), "0 trusted");
  repo.ok("key", "revoke", key);
  assert.is(verify(text), "1 revoked_key");
  editJson(repo, POLICY, { issuers: [{ name: "theirs", key: theirs.key }] }).commit();
  assert.is(verify(await theirs.sign(payloadType, atob(payload))), "1 unknown_key", "nor can a branch");
});

test.run();
