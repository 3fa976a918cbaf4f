import * as assert from "uvu/assert";
import { recipeOf, runOnce } from "../support/recipes.ts";
import { sandboxSuite } from "../support/suite.ts";

const test = sandboxSuite("run-recipe: dependencies");
const lockOf = (version) => JSON.stringify({ packages: { "node_modules/dep": { version } } });
const READ = "cat node_modules/dep/index.js";
const INSTALL = {
  install: ["sh", "-c", "mkdir -p node_modules/dep; echo fresh > node_modules/dep/index.js"],
};

/** Installed an hour ago, with `old` a snapshot that differs from the working files. */
function project(sandbox) {
  const repo = sandbox.repository({
    ".gitignore": "node_modules\n.venv\n",
    "package.json": '{"dependencies": {"dep": "1"}}',
    "package-lock.json": lockOf("1.0.0"),
    "own/value": "old\n",
    "node_modules/dep/index.js": "installed\n",
    "node_modules/.package-lock.json": lockOf("1.0.0"),
  });
  repo.sh("find node_modules -type f | xargs touch -t 202001010000");
  const old = repo.ok("snapshot");
  return { repo: repo.write("own/value", "new\n"), old };
}

test("npm test needs no recipe, in place or on a copy, where a workspace link leads to the copy", (sandbox) => {
  const repo = sandbox.repository({
    ".gitignore": "node_modules\n",
    "package.json": JSON.stringify({ scripts: { test: "node test.js" }, workspaces: ["packages/*"] }),
    "packages/sum/package.json": '{"name": "sum", "version": "1.0.0"}',
    "packages/sum/index.js": "module.exports = 4",
    "test.js": "require('assert').equal(require('sum'), 4)",
  });
  sandbox.directory("home").write(".npmrc", "offline=true\nupdate-notifier=false\naudit=false\nfund=false\n");
  repo.sh("npm install");
  const good = repo.ok("snapshot");
  repo.write("packages/sum/index.js", "module.exports = 5");
  assert.is(repo.skein("run-recipe").status, 1);
  const { status, stderr } = repo.skein("run-recipe", "--tree", good);
  assert.is(status, 0, stderr);
  assert.not.match(stderr, "(install)");
});

test("nothing in a copy leads back into the checkout, and a write to dependencies is reported", (sandbox) => {
  const { repo, old } = project(sandbox);
  repo.sh('ln -s "$PWD/own" node_modules/absolute');
  repo.write(".venv/lib/own.pth", `${repo.root}/own\n`);
  const script = `cat node_modules/absolute/value "$(cat .venv/lib/own.pth)/value"; echo x >> node_modules/dep/index.js`;
  const run = runOnce(repo, recipeOf({ t: script }), ["--tree", old]);
  assert.match(run.output, /^old\nold\n/m);
  assert.ok(run.caveats.includes("dependencies_written"));
  assert.is(repo.read("node_modules/dep/index.js"), "installed\n");
  const cached = runOnce(
    repo.remove("node_modules/absolute"),
    recipeOf({ t: "mkdir node_modules/.cache; touch node_modules/.cache/x" }),
  );
  assert.equal([cached.outcome, cached.caveats], ["passed", undefined]);
});

test("an edited dependency ends reuse and is named, unless the recipe can install afresh", (sandbox) => {
  const { repo } = project(sandbox);
  assert.is(runOnce(repo, recipeOf({ t: READ })).caveats, undefined);
  repo.write("node_modules/dep/index.js", "patched\n");
  const run = runOnce(repo, recipeOf({ t: READ }));
  assert.equal([run.is_reused, run.caveats], [false, ["dependencies_edited"]]);
  assert.match(run.output, "installed: node_modules/dep/index.js");
  const fresh = runOnce(repo, recipeOf({ t: READ }, INSTALL));
  assert.equal([fresh.output, fresh.caveats], ["fresh\n", undefined]);
});

test("stale dependencies are never used", (sandbox) => {
  const { repo, old } = project(sandbox);
  repo.write("package.json", '{"version": "2.0.0", "dependencies": {"dep": "1"}}');
  assert.is(runOnce(repo, recipeOf({ t: READ }), ["--tree", old]).output, "installed\n");
  repo.write("package-lock.json", lockOf("2.0.0"));
  for (const [args, cause] of [
    [["--tree", old], "the tree's package-lock.json asks for other dependencies"],
    [[], "node_modules/dep is not at the version"],
  ]) {
    const run = runOnce(repo, recipeOf({ t: READ }), args);
    assert.equal([run.outcome, run.reason], ["incomplete", "stale_dependencies"]);
    assert.match(run.output, cause);
    assert.is(runOnce(repo, recipeOf({ t: READ }, INSTALL), args).output, "fresh\n");
  }
  assert.is(runOnce(repo, recipeOf({ t: READ }, { install: ["false"] })).reason, "install_failed");
  assert.is(repo.read("node_modules/dep/index.js"), "installed\n");
});

test("a locked package that is not installed is noticed, and a project without a lock file is not stale", (sandbox) => {
  const { repo } = project(sandbox);
  repo.write("package-lock.json", lockOf("1.0.0").replace('{"node_', '{"node_modules/new": {}, "node_'));
  assert.equal(runOnce(repo, recipeOf({ t: READ })).caveats, ["dependencies_missing"]);
  assert.is(runOnce(repo, recipeOf({ t: READ }, INSTALL)).output, "fresh\n");
  assert.is(runOnce(repo.remove("package-lock.json"), recipeOf({ t: READ }, INSTALL)).output, "installed\n");
});

test("a copy runs its own files though PATH or linked dependencies lead into a checkout", (sandbox) => {
  const { repo, old } = project(sandbox);
  repo.write("node_modules/.bin/show", `#!/bin/sh\ncat ${repo.root}/own/value`, 0o755);
  repo.sh("ln -s ../own node_modules/own");
  const other = repo.worktree("other");
  other.sh(`ln -s ${repo.root}/node_modules .`);
  for (const checkout of [repo, other]) {
    const PATH = `${checkout.root}/node_modules/.bin:${sandbox.env.PATH}`;
    const recipe = recipeOf({ t: "show; cat node_modules/own/value" });
    assert.match(runOnce(checkout, recipe, ["--tree", old, "--copy"], { PATH }).output, /^old\nold\n/m);
  }
});

test.run();
