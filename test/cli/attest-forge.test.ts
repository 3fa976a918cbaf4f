import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as assert from "uvu/assert";
import { renderComment } from "../../lib/attest/comment.ts";
import { reconcile } from "../../lib/attest/reconcile.ts";
import { connectForge } from "../../lib/forge/connect.ts";
import {
  attestationOf,
  attestedRepository,
  POLICY,
  signerNumber,
  TEST_RECIPE,
} from "../support/attested-repository.ts";
import { call, callJson, STAND_INS } from "../support/forges/all.ts";
import { MAINTAINER, OUTSIDER, QUIET_MEMBER } from "../support/forges/stand-in.ts";
import { PROJECT, SKEIN } from "../support/sandbox.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("attest post and reconcile");
const RECIPE = { commands: [{ id: "test", run: ["sh", "test.sh"] }] };
const [TRUSTED, STRANGER] = [signerNumber(1), signerNumber(2)];
const FAILED = {
  outcome: "failed",
  commands: [{ id: "test", argv: ["sh", "test.sh"], outcome: "failed", exitCode: 1 }],
};

const policy = (changes = {}) =>
  JSON.stringify({
    repository: "app",
    checks: ["test"],
    issuers: [{ name: "m", key: TRUSTED.publicKey }],
    ...changes,
  });

const summary = (requests) => requests.map(({ state = "none", outcome }) => `${state} ${outcome}`);

/** A project with rules on a stand-in, and the steps that its tests are made of. */
async function project(sandbox, StandIn, changes) {
  const repo = sandbox.gitRepository("repo", {
    [POLICY]: policy(changes),
    [TEST_RECIPE]: JSON.stringify(RECIPE),
  });
  const forge = await new StandIn(sandbox).serve(repo);
  const author = repo.worktree("author");
  // With no checkout at all, every object has to come from the forge.
  const nowhere = sandbox.directory("nowhere");
  return {
    repo,
    forge,
    propose(files, pull) {
      author.git("reset", "-q", "--hard", "main");
      return forge.propose(author.writeAll(files).commit(), pull);
    },
    attest(pull, { by = MAINTAINER, signer = TRUSTED, ...receipt } = {}) {
      const subject = { repository: "app", gitCommit: pull.head, tree: "1".repeat(64) };
      return forge.comment(pull, renderComment(attestationOf(RECIPE, subject, signer, receipt)), by);
    },
    setRules(text) {
      repo.write(POLICY, text).commit().git("push", "-q", forge.bare.root, "main");
    },
    /** In this process, which loads the HTTP and Git clients once. */
    async sweep() {
      const env = { ...sandbox.env, TOKEN: MAINTAINER.token };
      const address = { kind: forge.kind, apiUrl: forge.apiUrl, project: forge.project };
      return summary(await reconcile(connectForge(address, { tokenEnv: "TOKEN" }, env), {}));
    },
    async sweepByCommand(status) {
      const args = ["attest", "reconcile", ...forge.flags, "--project", forge.project];
      const { requests, error } = await callJson(nowhere, args, status);
      return error ?? summary(requests);
    },
  };
}

/** The last script of a CI template, as its runner would give it to a shell. */
function lastScriptOf(kind) {
  return readFileSync(join(PROJECT, `hooks/ci/${kind}.yml`), "utf8")
    .split(" |\n")
    .at(-1);
}

for (const [name, StandIn] of Object.entries(STAND_INS)) {
  test(`${name}: a real attestation is posted once, and the CI template's command passes it`, async (sandbox) => {
    const repo = attestedRepository(sandbox);
    const forge = await new StandIn(sandbox).serve(repo);
    const topic = repo.worktree("topic").write("a.txt", "a\n").commit();
    topic.ok("attest", "run", "--base", "main");
    const post = (status, ...args) => callJson(topic, ["attest", "post", ...forge.flags, ...args], status);
    const pull = forge.propose(repo);
    assert.is((await post(2)).error_kind, "not_found");
    assert.match((await post(4, "--pr", "1")).error, /not at the attested/);
    forge.propose(topic, pull);
    assert.is((await post(0)).comments[0].outcome, "created");
    assert.equal([(await post(0)).comments[0].outcome, forge.comments.length], ["unchanged", 1]);

    mkdirSync(`${sandbox.env.TMPDIR}/skein/bin`, { recursive: true });
    symlinkSync(SKEIN, `${sandbox.env.TMPDIR}/skein/bin/skein`);
    const env = {
      SKEIN_FORGE_TOKEN: MAINTAINER.token,
      ...{ GITHUB_API_URL: forge.apiUrl, GITHUB_REPOSITORY: forge.project },
      ...{ GITHUB_SERVER_URL: forge.origin, GITHUB_RUN_ID: "7" },
      ...{
        CI_API_V4_URL: forge.apiUrl,
        CI_PROJECT_PATH: forge.project,
        CI_JOB_URL: `${forge.origin}/jobs/7`,
      },
    };
    const job = await repo.start("bash", ["-euc", lastScriptOf(forge.kind)], { env }).done;
    assert.match(
      job.stdout + job.stderr,
      /^(pull request #|merge request !)1 +\w{12} +success \(set\) +test: /,
    );
    const [{ commit, name: context, url }] = forge.statuses;
    assert.equal([commit, context, url.endsWith("/7")], [pull.head, "skein/attestation", true]);
    assert.equal(readdirSync(sandbox.env.TMPDIR), ["skein"]);
    assert.is(repo.run("grep", ["-r", MAINTAINER.token, sandbox.root]).status, 1);
  });

  test(`${name}: judges every open request by the base's rules, and writes only what changed`, async (sandbox) => {
    const { forge, propose, attest, setRules, sweep } = await project(sandbox, StandIn, {
      exempt_paths: ["docs"],
    });
    const passing = propose({ a: "1" }, forge.open({ branch: "main", isFromFork: true }));
    for (const body of ["one", "two", "<!-- skein-attestation junk"]) forge.comment(passing, body);
    attest(passing, { by: QUIET_MEMBER });
    const failing = propose({ a: "2" });
    attest(failing, FAILED);
    attest(failing, { finishedAt: Date.now() - 600_000 });
    const ownKey = policy({ issuers: [{ name: "s", key: STRANGER.publicKey }], exempt_paths: ["**"] });
    attest(propose({ [POLICY]: ownKey }), { signer: STRANGER });
    attest(propose({ a: "4" }), { by: OUTSIDER });
    propose({ "docs/a.md": "5" });
    const shared = propose({ a: "6" });
    attest(shared);
    forge.open({ branch: "again", base: "release", head: shared.head });

    forge.limitRate(/^POST .*statuses/, 1);
    const unattested = forge.kind === "gitlab" ? "pending set" : "none ignored";
    assert.equal(await sweep(), [
      "success set",
      "failure set",
      "pending set",
      unattested,
      "success set",
      "pending set",
    ]);
    const written = forge.statuses.length;
    await sweep();
    assert.is(forge.statuses.length, written);

    setRules(policy({ issuers: [{ name: "m", key: TRUSTED.publicKey, revoked: true }] }));
    assert.equal(
      (await sweep()).filter((each) => each.startsWith("success")),
      [],
    );
    assert.equal(forge.statesOf(passing.head).slice(0, 2), ["success", "pending"]);
  });
}

test("a head, a thread or rules that change during the run get no verdict", async (sandbox) => {
  const { forge, propose, attest, setRules, sweep } = await project(sandbox, STAND_INS.GitHub, {
    exempt_paths: ["docs"],
  });
  const pull = propose({ a: "1" });
  const during = (pattern, change) => forge.intercept(pattern, () => void change());
  for (const [pattern, change] of [
    [/info\/refs/, () => propose({ a: "2" }, pull)],
    [/git-upload-pack$/, () => forge.open({ branch: "twin", head: pull.head })],
    [/git-upload-pack$/, () => attest(pull, { ...FAILED, finishedAt: Date.now() })],
    [/git\/ref\/heads/, () => setRules(policy({ max_age: "9d" }))],
  ]) {
    forge.pulls.length = 1;
    forge.comments.length = 0;
    attest(pull);
    during(pattern, change);
    assert.equal(await sweep(), ["none deferred"], String(change));
  }
  assert.equal(forge.statuses, []);
  assert.equal(await sweep(), ["success set"]);

  // An unattested request that cannot be fetched is nobody's error.
  setRules(policy({ exempt_paths: ["docs"] }));
  forge.pulls[0].state = "closed";
  const { head } = propose({ "docs/a.md": "a" });
  forge.intercept(
    /^POST .*upload-pack/,
    ({ body }) => (body.includes(head) ? { status: 500 } : undefined),
    2,
  );
  assert.equal(await sweep(), ["none ignored"]);
});

test("a success does not outlive an error, a deleted attestation or unreadable rules", async (sandbox) => {
  const { repo, forge, propose, attest, setRules, sweep, sweepByCommand } = await project(
    sandbox,
    STAND_INS.GitHub,
  );
  const [first, second] = [propose({ a: "1" }), propose({ a: "2" })];
  attest(first);
  attest(second);
  assert.equal(await sweep(), ["success set", "success set"]);

  forge.intercept(/issues\/1\/comments/, () => ({ status: 403 }));
  assert.equal(await sweepByCommand(2), ["pending error", "success unchanged"]);
  forge.intercept(new RegExp(`${second.head}/status`), () => ({ status: 403 }));
  assert.equal(await sweep(), ["success set", "pending error"]);
  forge.intercept(/pulls\?/, () => ({ status: 403 }));
  assert.match(await sweep().catch(String), /HTTP 403/);
  forge.comments.pop();
  assert.equal(await sweep(), ["success unchanged", "pending set"]);

  const other = await call(repo, "attest", "reconcile", ...forge.flags, "--repository", "another");
  assert.equal([other.status, /is for the repository "app"/.test(other.stderr)], [2, true]);
  assert.is(forge.statesOf(first.head).at(-1), "success");
  setRules("{");
  assert.match(await sweepByCommand(2), /policy.json, line 1/);
  assert.is(forge.statesOf(first.head).at(-1), "pending");
});

test.needing(
  "actionlint",
  !spawnSync("actionlint", ["-version"]).error,
  "the workflow passes actionlint",
  (sandbox) => {
    const workflow = readFileSync(join(PROJECT, "hooks/ci/github.yml"), "utf8");
    const lint = (input) => sandbox.directory("lint").run("actionlint", ["-"], { input });
    assert.equal([lint(workflow).status, lint(workflow).stdout], [0, ""]);
    assert.is(lint(workflow.replace("github.ref_name", "github.no_such_name")).status, 1);
  },
);

test.run();
