// `skein attest verify` against Node's own start, on one attestation and on threads of 500 comments.
import * as assert from "uvu/assert";
import { renderComment } from "../../lib/attest/comment.ts";
import { attestationOf, POLICY, signerNumber, TEST_RECIPE } from "../support/attested-repository.ts";
import { Sandbox } from "../support/sandbox.ts";
import { bareNode, race, report } from "./measure.ts";

const COMMENTS = 500;
const signer = signerNumber(1);
const recipe = {
  commands: [
    { id: "unit", run: ["npm", "test"] },
    { id: "site", run: ["make", "site"], paths: ["site"] },
  ],
};
const policy = {
  repository: "r",
  checks: ["test"],
  issuers: [{ name: "a", key: signer.publicKey }],
  exempt_paths: ["*.md"],
};

const sandbox = new Sandbox();
try {
  const files = Object.fromEntries(
    Array.from({ length: 2000 }, (_, at) => [`src/${at % 40}/${at}.js`, `${at}\n`]),
  );
  const repo = sandbox.gitRepository("repo", {
    ...files,
    [POLICY]: JSON.stringify(policy),
    [TEST_RECIPE]: JSON.stringify(recipe),
  });
  repo.git("checkout", "-qb", "topic");
  const subject = {
    repository: "r",
    gitCommit: repo.write("src/0/0.js", "new\n").commit().git("rev-parse", "HEAD"),
  };
  const all = Array.from({ length: COMMENTS }, (_, at) =>
    attestationOf(recipe, subject, signer, { finishedAt: Date.now() - 1000 * at }),
  );
  const out = sandbox.directory("out").write("one", all[0].text);
  repo.git("notes", "--ref=skein", "add", "-F", out.path("one"));
  const thread = (name, bodyOf) => [
    "--comment-body",
    ...all.map((each, at) => out.write(`${name}${at}`, bodyOf(each, at)).path(`${name}${at}`)),
  ];
  const cases = {
    "one envelope": ["--envelope", out.path("one")],
    "one note": [],
    [`${COMMENTS} comments, 10 of them attestations`]: thread("talk", (each, at) =>
      at % 50 ? "Some words. ".repeat(80) : renderComment(each),
    ),
    [`${COMMENTS} attestations of the head`]: thread("signed", renderComment),
  };
  const contenders = Object.entries(cases).map(([name, args]) => ({
    name,
    run: () => repo.ok("--json", "attest", "verify", ...args),
    after: (json) => assert.equal(JSON.parse(json).requirements[0].basis, [all[0].digest]),
  }));
  report(
    "skein attest verify, by rules that depend on the changed paths",
    await race([bareNode(repo), ...contenders]),
    "node -e 0",
  );
} finally {
  sandbox.remove();
}
