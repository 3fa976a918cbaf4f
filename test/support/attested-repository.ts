// Repositories with a policy, and attestations that say whatever a test needs.

import { createPrivateKey } from "node:crypto";
import * as assert from "uvu/assert";
import { signReceipt } from "../../lib/evidence/attestation.ts";
import { RECIPE, recipeDigest } from "../../lib/evidence/recipe.ts";
import { validate } from "../../lib/operation/request.ts";
import { encodePublicKey } from "../../objects-format/ed25519.ts";
import { signerFromSeed } from "../../objects-format/ed25519-portable.ts";

export const POLICY = ".skein-rules/policy.json";
export const TEST_RECIPE = ".skein-rules/recipes/test.json";
export const signerNumber = (number) => signerFromSeed(new Uint8Array(32).fill(number));

/** A pass of every command of the recipe, but for `changes`. */
export function attestationOf(recipe, subject, signer, changes = {}) {
  const parsed = validate(RECIPE, recipe, "the recipe");
  const commands = parsed.commands.map(({ id, argv }) => ({ id, argv, outcome: "passed", exitCode: 0 }));
  const finishedAt = changes.finishedAt ?? Date.now() - 60_000;
  const run = { check: "test", recipe: recipeDigest(parsed), runner: "local", outcome: "passed", commands };
  return signReceipt(
    { subject, ...run, actor: "user:local", startedAt: finishedAt, finishedAt, ...changes },
    signer,
  );
}

const SEED = Buffer.alloc(32, 9);
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
const OWN_KEY = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, SEED]), format: "der", type: "pkcs8" });

/** A repository as `attest init` and a commit leave it, but without a store. Its check runs `test.sh`. */
export function attestedRepository(sandbox, { files = {}, flags = [], name = "repo" } = {}) {
  const pem = OWN_KEY.export({ type: "pkcs8", format: "pem" });
  sandbox.directory("home").write(".config/skein/keys/default.pem", pem, 0o600);
  const key = encodePublicKey(Buffer.from(OWN_KEY.export({ format: "jwk" }).x, "base64url"));
  const policy = { repository: "9".repeat(32), checks: ["test"], issuers: [{ name: "own", key }] };
  const rules = {
    [POLICY]: JSON.stringify(policy),
    [TEST_RECIPE]: JSON.stringify({ commands: [{ id: "test", run: ["sh", "test.sh"] }] }),
  };
  return sandbox.gitRepository(name, { "test.sh": "exit 0\n", ...rules, ...files }, ...flags);
}

export function cloneOf(repo, name, ...flags) {
  const clone = repo.sandbox.directory(name);
  clone.git("clone", "-q", ...flags, `file://${repo.root}`, ".");
  return clone;
}

export function editJson(repo, path, changes) {
  return repo.write(path, JSON.stringify({ ...JSON.parse(repo.read(path)), ...changes }));
}

/** The exit code of `attest verify`, and each requirement's reason or the kind of error. */
export function verdictOf(repo, ...args) {
  const { status, stdout, stderr } = repo.skein("--json", "attest", "verify", ...args);
  if (stderr) assert.is(JSON.parse(stdout).status, "error");
  return `${status} ${!stderr ? JSON.parse(stdout).requirements.map(({ code }) => code) : JSON.parse(stderr).error_kind}`;
}
