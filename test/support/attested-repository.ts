// Repositories with a policy, and attestations that say whatever a test needs.
import { signReceipt } from "../../lib/evidence/attestation.ts";
import { RECIPE, recipeDigest } from "../../lib/evidence/recipe.ts";
import { validate } from "../../lib/operation/request.ts";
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

/** A repository after `attest init` and a commit. Its check runs `test.sh`. */
export function attestedRepository(sandbox, { files = {}, flags = [], name = "repo" } = {}) {
  const repo = sandbox.gitRepository(name, { "test.sh": "exit 0\n", ...files }, ...flags);
  repo.ok("attest", "init", "--ci", "none", "--", "sh", "test.sh");
  return repo.commit();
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
  return `${status} ${stdout ? JSON.parse(stdout).requirements.map(({ code }) => code) : JSON.parse(stderr).error_kind}`;
}
