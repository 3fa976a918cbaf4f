import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import * as assert from "uvu/assert";
import { withDisposableRepository } from "../../../lib/forge/bare-repository.ts";
import { HttpFetcher, withFetched } from "../../../lib/forge/git-http.ts";
import { GitServer } from "../../support/forges/git-server.ts";
import { sandboxSuite } from "../../support/suite.ts";

const test = sandboxSuite("Git over HTTP");
const TOKEN = "made-up-token-0123456789";

async function hosted(sandbox) {
  const source = sandbox.gitRepository("source", { "a.txt": "one\n", big: randomBytes(200_000) });
  source.git("tag", "-a", "-m", "first", "v1");
  source.write("a.txt", "two\n").commit();
  const server = await new GitServer(sandbox).start();
  const bare = server.host(source);
  return { source, server, bare, remote: { url: bare.url, env: sandbox.env } };
}

const failureOf = (promise) =>
  promise.then(
    () => assert.unreachable("it succeeded"),
    (error) => error,
  );
const fetched = (remote, name) => withFetched(remote, name, async (_, found) => found);

test("fetches HEAD, a tag and an id with their history, and leaves nothing behind", async (sandbox) => {
  const { source, remote } = await hosted(sandbox);
  const head = source.git("rev-parse", "HEAD");
  await withFetched(remote, "HEAD", async (repository, found) => {
    assert.equal(found, { id: head, ref: "refs/heads/main" });
    assert.is(repository.run(["show", `${head}~:a.txt`]), "one");
  });
  assert.equal(await fetched(remote, "v1"), { id: source.git("rev-parse", "v1"), ref: "refs/tags/v1" });
  assert.is((await fetched(remote, head)).id, head);
  assert.equal(readdirSync(sandbox.env.TMPDIR), []);
});

test("asks only for what is missing", async (sandbox) => {
  const { source, server, remote } = await hosted(sandbox);
  await withDisposableRepository(sandbox.env, async (repository) => {
    const fetcher = new HttpFetcher(remote);
    await fetcher.fetch(repository, "v1");
    let size = Number.NaN;
    server.intercept(/^POST/, async (_, proceed) => {
      const reply = await proceed();
      size = reply.body.length;
      return reply;
    });
    await fetcher.fetch(repository, "main", source.git("rev-parse", "HEAD~"));
    await fetcher.fetch(repository, "main");
    assert.ok(size < 2000, `${size} bytes`);
    assert.equal([server.matching(/^GET/).length, server.matching(/^POST/).length], [1, 2]);
  });
});

test("an unknown name or id, a cut transfer and a web page are errors", async (sandbox) => {
  const { server, remote } = await hosted(sandbox);
  assert.match((await failureOf(fetched(remote, "nope"))).message, /has no branch, tag or ref "nope"/);
  assert.is((await failureOf(fetched(remote, "1".repeat(40)))).kind, "not_found");
  assert.is(
    (await failureOf(fetched({ ...remote, url: `${server.origin}/x.git` }, "HEAD"))).kind,
    "not_found",
  );
  for (const keep of [0, 10, 100_000]) {
    server.intercept(/^POST/, async (_, proceed) => {
      const reply = await proceed();
      return { ...reply, body: reply.body.subarray(0, keep) };
    });
    assert.match((await failureOf(fetched(remote, "main"))).message, /did not send|incomplete|cannot use/);
  }
  server.intercept(/^GET/, () => ({ body: "<html>Sign in</html>" }));
  assert.match((await failureOf(fetched(remote, "main"))).message, /not a Git repository/);
});

test("a token goes to its own origin only", async (sandbox) => {
  const { server, remote } = await hosted(sandbox);
  const other = await new GitServer(sandbox).start();
  server.token = TOKEN;
  assert.match((await failureOf(fetched(remote, "main"))).hint, /--token-env/);

  const redirectTo = (origin) =>
    server.intercept(/old/, ({ query }) => ({
      status: 301,
      headers: { location: `${origin}/team/app.git/info/refs?${query}` },
    }));
  const old = { ...remote, url: `${server.origin}/old`, token: TOKEN };
  redirectTo(server.origin);
  assert.is((await fetched(old, "main")).ref, "refs/heads/main");
  redirectTo(other.origin);
  assert.match((await failureOf(fetched(old, "main"))).message, /another server/);
  assert.equal(other.requests, []);

  const inUrl = { ...remote, url: remote.url.replace("//", `//me:${TOKEN}@`) };
  assert.throws(
    () => new HttpFetcher(inUrl),
    ({ message }) => /password/.test(message) && !message.includes(TOKEN),
  );
  assert.throws(() => new HttpFetcher({ ...old, url: "http://forge.invalid/a" }), /without encryption/);
});

test.run();
