import * as assert from "uvu/assert";
import { renderComment } from "../../lib/attest/comment.ts";
import { verifyCommit } from "../../lib/attest/verify-commit.ts";
import { parseAttestation } from "../../lib/evidence/attestation.ts";
import { STATUS_EXIT_CODES } from "../../lib/evidence/gate/verdict.ts";
import {
  attestationOf,
  cloneOf,
  editJson,
  POLICY,
  signerNumber,
  TEST_RECIPE,
  verdictOf,
} from "../support/attested-repository.ts";
import { sigstoreSigner } from "../support/sigstore.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("attest verify");
const DAY = 86_400_000;
const [trusted, revoked, stranger, second] = [1, 2, 3, 4].map(signerNumber);
const recipe = {
  commands: [
    { id: "unit", run: ["npm", "test"] },
    { id: "site", run: ["make", "site"], paths: ["site"] },
  ],
};
const policy = {
  repository: "ours",
  checks: ["test"],
  issuers: [
    { name: "one", key: trusted.publicKey },
    { name: "lost", key: revoked.publicKey, revoked: true },
    { name: "two", key: second.publicKey },
  ],
  max_age: "7d",
  exempt_paths: ["*.md", "**/*.json", "**/*.yml"],
};
const ran = (...outcomes) =>
  recipe.commands.map(({ id, run }, at) => ({ id, argv: run, outcome: outcomes[at] }));
const FAILED = { outcome: "failed", commands: ran("failed", "not_run") };
const NO_SITE = { commands: ran("passed", "not_required") };

/** On a branch that changes these files. */
function change(sandbox, files = { "site/index.html": "new" }, rules = {}) {
  const repo = sandbox.gitRepository("repo", {
    [POLICY]: JSON.stringify({ ...policy, ...rules }),
    [TEST_RECIPE]: JSON.stringify(recipe),
    "code.js": "old",
  });
  repo.git("checkout", "-qb", "topic");
  repo.writeAll(files).commit();
  const out = sandbox.directory("out");
  let serial = 0;
  const file = (text) => out.write(`${++serial}`, text).path(`${serial}`);
  const signed = (changes, signer = trusted, subject = {}, what = recipe) =>
    attestationOf(
      what,
      { repository: "ours", gitCommit: repo.git("rev-parse", "HEAD"), ...subject },
      signer,
      changes,
    );
  const presented = (...all) => verdictOf(repo, ...all.flatMap(({ text }) => ["--envelope", file(text)]));
  const thread = (...all) =>
    verdictOf(repo, "--comment-body", ...all.map((each) => file(each.text ? renderComment(each) : each)));
  /** The same answer from the library, for rows whose way through the command is shown already. */
  const judged = async (request) => {
    const { status, requirements } = await verifyCommit({ cwd: repo.root, env: sandbox.env }, request);
    return `${STATUS_EXIT_CODES[status]} ${requirements.map(({ code }) => code)}`;
  };
  return { repo, file, signed, presented, thread, judged };
}

function withPayload({ text }, edit) {
  const envelope = JSON.parse(text);
  return parseAttestation(JSON.stringify({ ...envelope, payload: btoa(edit(atob(envelope.payload))) }));
}

test("none of these passes, as a file or in a thread", async (sandbox) => {
  const { repo, signed, presented, thread, judged } = change(sandbox);
  assert.equal([presented(signed()), thread(signed())], ["0 passed", "0 passed"]);
  const now = Date.now();
  const trivial = { commands: [{ id: "unit", run: ["true"] }] };
  const table = {
    "altered payload": [
      [withPayload(signed(FAILED), (json) => json.replace(/"(failed|not_run)"/g, '"passed"'))],
      "1 altered",
      "3 altered",
    ],
    "unknown key": [[signed({}, stranger)], "1 unknown_key", "3 unknown_key"],
    "revoked key": [[signed({}, revoked)], "1 revoked_key", "3 revoked_key"],
    "other commit": [[signed({}, trusted, { gitCommit: repo.git("rev-parse", "main") })], "3 other_subject"],
    "other repository": [
      [signed({}, trusted, { repository: "theirs" })],
      "1 other_repository",
      "3 other_repository",
    ],
    "older than policy allows": [[signed({ finishedAt: now - 8 * DAY })], "3 expired"],
    "past its own expiry": [[signed({ expiresAt: now - 1000 })], "3 expired"],
    "future-dated": [[signed({ finishedAt: now + DAY })], "2 future_dated"],
    "a skipped command": [[signed(NO_SITE)], "1 command_missing"],
    "a command that was left out": [[signed({ commands: ran("passed").slice(0, 1) })], "1 command_missing"],
    "`true` as the recipe": [[signed({}, trusted, {}, trivial)], "1 other_recipe"],
    "`true` under the recipe's digest": [
      [
        signed({
          commands: ran("passed", "passed").with(0, { id: "unit", argv: ["true"], outcome: "passed" }),
        }),
      ],
      "1 command_missing",
    ],
    "an interrupted run": [[signed({ outcome: "incomplete", reason: "cancelled" })], "3 incomplete"],
    "an older pass reposted after a failure": [
      [
        signed({ finishedAt: now - 9000 }),
        signed({ ...FAILED, finishedAt: now - 5000 }),
        signed({ finishedAt: now - 9000 }),
      ],
      "1 failed",
    ],
  };
  for (const [title, [attestations, asFile, inThread = asFile]] of Object.entries(table))
    assert.equal(
      [
        await judged({ presented: attestations }),
        await judged({ comments: attestations.map(renderComment) }),
      ],
      [asFile, inThread],
      title,
    );
  assert.is(presented(signed({ finishedAt: now + DAY })), "2 future_dated");
});

test("a change cannot loosen the rules that judge it", (sandbox) => {
  const trivial = { commands: [{ id: "unit", run: ["true"] }] };
  const { repo, signed, presented } = change(sandbox, { [TEST_RECIPE]: JSON.stringify(trivial) });
  editJson(repo, POLICY, {
    issuers: [{ name: "me", key: stranger.publicKey }],
    exempt_paths: ["**"],
  }).commit();
  // Each of these would stand in for the base, if Git were asked for it by its short name or its id.
  for (const name of ["main", "origin/main"]) repo.git("tag", name);
  repo.git("replace", repo.git("rev-parse", "heads/main"), "HEAD");
  assert.is(verdictOf(repo), "3 missing");
  assert.is(verdictOf(repo, "--base", "main"), "3 missing");
  assert.is(verdictOf(repo, "--base", "origin/main"), "2 not_found");
  assert.is(presented(signed({}, stranger)), "1 unknown_key");
  assert.is(presented(signed({}, trusted, {}, trivial)), "1 other_recipe");
  assert.is(presented(signed(NO_SITE)), "1 command_missing");
  assert.is(presented(signed()), "0 passed");
});

test("the changed paths decide what is required", (sandbox) => {
  const { repo, signed, presented, file } = change(sandbox, { "NEWS.md": "news" });
  assert.is(verdictOf(repo, "--envelope", file("")), "0 exempt");
  repo.git("mv", "code.js", "code.md");
  repo.commit();
  assert.is(verdictOf(repo), "3 missing", "a rename into an exempt path removes code");
  const narrow = signed(NO_SITE);
  assert.is(presented(narrow), "0 passed");

  const shallow = cloneOf(repo, "shallow", "--depth=1", "--no-single-branch");
  assert.is(verdictOf(shallow, "--base", "main", "--envelope", file(signed().text)), "0 passed");
  assert.match(
    shallow.skein("attest", "verify", "--base=main", "--envelope", file(narrow.text)).stderr,
    /too shallow.*\n.*--unshallow/,
  );

  repo.git("reset", "-q", "--hard", "main");
  repo.write(".github/workflows/ci.yml", "on: push").commit();
  assert.equal([verdictOf(repo), presented(signed(NO_SITE))], ["3 missing", "1 command_missing"]);
});

test("a thread's newest trusted verdict decides, whatever else is in it", (sandbox) => {
  const { signed, thread } = change(sandbox);
  const now = Date.now();
  const [failure, pass] = [signed({ ...FAILED, finishedAt: now - 9000 }), signed({ finishedAt: now - 5000 })];
  const noise = [
    "Looks good",
    '<!-- skein-attestation x -->\n{"payload":\n{"payloadType":"x","payload":"","signatures":[{"sig":""}]}',
    signed({ ...FAILED, finishedAt: now + DAY }, stranger),
    withPayload(signed({ finishedAt: now }), (json) => json.replaceAll("passed", "failed")),
  ];
  assert.is(thread(pass, ...noise, failure), "0 passed");
  assert.is(thread(failure, ...noise, `\ufeff${renderComment(pass).replaceAll("\n", "\r\n")}`), "0 passed");
  assert.is(thread(renderComment(pass).replace(/^/gm, "> ")), "3 missing");
  const lapsed = signed({ finishedAt: now - 5000, expiresAt: now - 1 });
  assert.is(thread(lapsed, signed({ finishedAt: now - 5000, expiresAt: now + DAY })), "0 passed");
});

test("independent issuers are counted, and no assurance is weaker than signed", (sandbox) => {
  const { repo, signed, presented } = change(sandbox, undefined, { checks: [{ name: "test", issuers: 2 }] });
  assert.is(presented(signed(), signed({ finishedAt: Date.now() })), "3 too_few_issuers");
  assert.is(presented(signed(), signed({}, second)), "0 passed");
  repo.git("checkout", "-q", "main");
  editJson(repo, POLICY, { checks: [{ name: "test", assurance: "asserted" }] }).commit();
  assert.is(presented(signed({}, stranger)), "1 unknown_key");
});

test("an envelope that sigstore-js signed passes, however its file was saved", async (sandbox) => {
  const theirs = sigstoreSigner();
  const { signed, presented } = change(sandbox, undefined, {
    issuers: [{ name: "theirs", key: theirs.key }],
  });
  const { payloadType, payload } = signed().envelope;
  const text = await theirs.sign(payloadType, payload);
  assert.is(presented({ text: `\ufeff${text}\n${text}\n\n`.replaceAll("\n", "\r\n") }), "0 passed");
});

test("what cannot be read is an error verdict, with an error that names it", (sandbox) => {
  const { repo, file } = change(sandbox);
  const errorOf = (...args) => {
    const { status, stdout, stderr } = repo.skein("attest", "verify", ...args);
    assert.equal([status, stdout], [2, "Verdict: error\n"], stderr);
    return stderr;
  };
  assert.match(errorOf("--envelope", file("{")), "the envelope is not JSON");
  assert.match(errorOf("--envelope", file("<!-- skein-attestation x -->")), "--comment-body");
  assert.match(errorOf("--comment-body", "absent"), "there is no file");
  assert.match(errorOf("--head", "absent"), 'there is no commit "absent"');
  assert.match(errorOf("--repository", "theirs"), 'for the repository "ours"');
  for (const [changes, cause] of [
    [{ checks: [] }, "names no check"],
    [{ checks: ["lint"] }, "recipes/lint.json"],
    [{ checks: [{ name: "test", recipe: "0".repeat(64) }] }, "not the one that policy pins"],
    [{ issuers: [{ name: "a", key: "ssh-ed25519 AAAA" }] }, '"issuers.0.key"'],
    [{ maxAge: "1d" }, 'unknown field, "maxAge"'],
  ]) {
    repo.write(POLICY, JSON.stringify({ ...policy, ...changes })).commit();
    assert.match(errorOf("--base", "HEAD"), cause);
  }
});

test("a command's words stay text in a comment", () => {
  const hostile = { commands: [{ id: "a", run: ["x`|\n</details>", '\n{"payload"', "@all"] }] };
  const body = renderComment(attestationOf(hostile, { repository: "r", gitCommit: "a".repeat(40) }, trusted));
  assert.is(body.split("\n")[5], '| ` a ` | ` x\'¦ </details> {"payload" @all ` | passed |  |');
});

test.run();
