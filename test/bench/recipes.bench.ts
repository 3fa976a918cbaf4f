// What running a recipe, the gate and promises add to the commands themselves.
import * as assert from "uvu/assert";
import { createContext, perform } from "../../lib/operation/context.ts";
import { createPromise } from "../../lib/work/promises/create.ts";
import { recipeOf } from "../support/recipes.ts";
import { numberedLines, Sandbox } from "../support/sandbox.ts";
import { bareNode, race, report } from "./measure.ts";

const filesIn = (directory, count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => [
      `${directory}/${at % (count / 10)}/${at}`,
      numberedLines(50 + (at % 200)) + at,
    ]),
  );
const RULES = {
  ".gitignore": "node_modules\n",
  ".skein-rules/policy.json": '{"repository": "bench", "checks": ["test"]}',
  ".skein-rules/recipes/test.json": recipeOf({ nothing: ":" }),
};

const sandbox = new Sandbox();
try {
  for (const [files, dependencies, rounds] of [
    [20, 0, 9],
    [2000, 10_000, 3],
  ]) {
    const repo = sandbox.repository(
      { ...RULES, ...filesIn("src", files), ...filesIn("node_modules", dependencies) },
      `r${files}`,
    );
    repo.write(".skein-rules/recipes/confined.json", recipeOf({ nothing: ":" }, { runner: "bubblewrap" }));
    const revision = repo.ok("snapshot");
    const context = createContext({ cwd: repo.root, env: sandbox.env });
    for (let at = 0; at < files / 10; at++)
      await perform(context, createPromise, {
        asked: `Keep ${at}`,
        path: [`src/${at}`],
        check: ["test=It passes"],
      });
    const skein = (line, says) => ({
      name: `skein ${line.replace(revision, "REV")}`,
      run: () => repo.skein(...line.split(" ")),
      after: ({ status, stdout, stderr }) =>
        assert.ok(status === 0 && (stdout + stderr).includes(says), stderr),
    });
    repo.ok("run-recipe");
    const results = await race(
      [
        bareNode(repo),
        skein("run-recipe --again", "Running"),
        skein("run-recipe --again confined", "Running"),
        skein("run-recipe", "--again runs it anyway"),
        skein("run-recipe --copy", "Running"),
        {
          name: "cp -R and rm -r of the same files",
          run: () => repo.sh('mkdir "$TMPDIR/c"; cp -R * "$TMPDIR/c"; rm -r "$TMPDIR/c"'),
        },
        skein(`gate --policy ${revision}`, "Verdict: pass"),
        skein("promise list src/1/1", "Keep 1"),
        skein("promise status", "it passed"),
      ],
      { rounds },
    );
    report(
      `A recipe that does nothing: ${files} files, ${dependencies} of dependencies, ${files / 10} promises`,
      results,
      "node -e 0",
    );
  }
} finally {
  sandbox.remove();
}
