import * as assert from "uvu/assert";
import { homeOf } from "../../support/home.ts";
import { numberedLines } from "../../support/sandbox.ts";
import { sandboxSuite } from "../../support/suite.ts";
import { DRIVERS, runSession } from "./drivers.ts";
import { CHOSEN } from "./packages.ts";

const test = sandboxSuite("one actor in each real client");

for (const name of CHOSEN) {
  const { read, edit, shell, mcp, settings } = DRIVERS[name];

  test(`${name}: its hooks hold a file, its shell is the same actor, and its tool hands the file over`, async (sandbox) => {
    homeOf(sandbox).writeAll(settings);
    const repo = sandbox.gitRepository("repo", { "a.txt": numberedLines(10) });
    repo.ok("quickstart", "--yes", name);
    const file = repo.path("a.txt");
    const heard = await runSession(name, repo, "Tidy the list", [
      read(file),
      edit(file, "line 5", "mine"),
      shell("skein check-edit a.txt"),
      // From outside, since a sandbox may keep the agent's shell from writing the store.
      () => {
        repo.ok("ask", "--session", "other", "-m", "for the release", "a.txt");
        return shell("true");
      },
      mcp("hand_over", { path: "a.txt" }),
      edit(file, "line 9", "again"),
    ]);
    const firstHeard = (pattern) => heard.findIndex((conversation) => pattern.test(conversation));
    assert.is(firstHeard(/Nobody else is working there/), 2, "its shell is warned of its own edit");
    assert.is(firstHeard(/cli:other asks you to hand over a\.txt/), 3, "the request");
    assert.is(firstHeard(/You handed a\.txt over to cli:other/), 5, "the former holder's warning");
    assert.match(
      repo.skein("status", "--session", "other").stderr,
      new RegExp(`${name}:\\S+ handed a.txt over`),
    );
  });
}

test.run();
