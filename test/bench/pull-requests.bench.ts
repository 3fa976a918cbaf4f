// What the most pull requests that a hub reads cost it: in reading them, and in an edit's check.
import * as assert from "uvu/assert";
import { ConnectedHub } from "../support/connected-hub.ts";
import { STAND_INS } from "../support/forges/all.ts";
import { benchSandbox, race, report } from "./measure.ts";

const [PULLS, FILES, CHECKS] = [300, 300, 50];

const sandbox = benchSandbox();
try {
  const team = await ConnectedHub.start(sandbox, STAND_INS.GitHub, { serve: ["--rate", "100000"] });
  const { forge, hub } = team;
  const head = forge.tip("main");
  for (let pull = 0; pull < PULLS; pull++) {
    const own = Array.from({ length: FILES - 1 }, (_, file) => `src/${pull}/${file}.ts`);
    forge.open({ branch: `topic-${pull}`, head, files: ["package.json", ...own] });
  }
  console.log(
    `\nReading ${PULLS} pull requests of ${FILES} files from a stand-in, with up to a second's wait`,
  );
  for (const [name, read] of Object.entries({ first: () => team.connect(), again: () => team.refresh() })) {
    const start = performance.now();
    await read();
    console.log(
      `  ${name}: ${Math.round(performance.now() - start)} ms, ${forge.requests.splice(0).length} requests`,
    );
  }

  hub.top.ok("hub", "repo", "add", "bare");
  const checks = (name, repository, path, expected) => {
    const options = { token: hub.token(repository), body: { paths: [path] } };
    const run = async () => {
      for (let left = CHECKS; left > 0; left--)
        assert.is(
          (await hub.call(`/v1/repos/${repository}/check-edit`, options)).body.findings.length,
          expected,
        );
    };
    return { name, run };
  };
  const results = await race([
    checks("no pull requests", "bare", "other.ts", 0),
    checks("a file that none changes", "shop", "other.ts", 0),
    checks("a file that all change", "shop", "package.json", 3),
  ]);
  report(`${CHECKS} edit checks in a row`, results, "no pull requests");
} finally {
  sandbox.remove();
}
