// A hub's edit checks with 1,000 sessions, against a bare node:http handler. Needs wrk, and Linux for CPU times.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import * as assert from "uvu/assert";
import { TestHub } from "../support/hub.ts";
import { hasPostgres, Postgres } from "../support/postgres.ts";
import { benchSandbox } from "./measure.ts";

const SESSIONS = 1000;
const HOLDS = 5;
const CONNECTIONS = 64;
const { SKEIN_BENCH_SECONDS = 3, SKEIN_BENCH_ROUNDS = 3, SKEIN_BENCH_REQUESTS = 1_000_000 } = process.env;
const BACK_ENDS = (process.env.SKEIN_BENCH_HUBS ?? `level${hasPostgres ? ",postgres" : ""}`).split(",");

const BARE = `require("http").createServer((request, response) => request.resume().on("end", () =>
  response.writeHead(200, { "content-type": "application/json", "content-length": 2 }).end("{}")))
  .listen(0, "127.0.0.1", function () { console.log("http://127.0.0.1:" + this.address().port); })`;

/** Each line of the file is a session's name, a tab and a body. */
const SCRIPT = `local all, at = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local session, body = line:match("(.-)\\t(.*)")
    all[#all + 1] = wrk.format("POST", nil, { Authorization = "Bearer " .. os.getenv("TOKEN"),
      Accept = args[2], ["Content-Type"] = "application/json", ["Skein-Session"] = session }, body)
  end
end
function request() at = at % #all + 1; return all[at] end
function done(summary, latency)
  local e = summary.errors
  print(string.format("RESULT %d %d %d %d", summary.requests, summary.duration,
    e.status + e.connect + e.read + e.write + e.timeout, latency:percentile(99)))
end`;

const sessionOf = (at) => `claude:${String(at).padStart(8, "0")}-7c1e-4b52-9d3a-5e6f7a8b9c0d`;
const checkoutOf = (at) => `${String(at).padStart(16, "0")}/${"c".repeat(16)}`;
/** One file in ten has a second holder. */
const pathOf = (at, file) => `src/area-${(at % 10 === file ? at + 1 : at) % SESSIONS}/file-${file}.ts`;
const outlineAt = (line) => {
  const span = [line, line + 3];
  return { base: "b".repeat(40), old: span, fresh: span, owned: span, ids: ["1.0"] };
};

function report(at, files, line) {
  const checkout = checkoutOf(at);
  const paths = files.map((file) => pathOf(at, file));
  const facts = { checkout, landed: true, announced: true, opaque: false, outline: outlineAt(line) };
  const holds = paths.map((path) => ({ path, ...facts }));
  return { checkout, task: `Task number${at}`, ttl: 1_200_000, client: "hooks", holds, paths };
}

const CALLS = [
  { name: "check-edit", path: "check-edit", body: (at, file) => ({ paths: [pathOf(at, file)] }) },
  {
    name: "look, from a connected store",
    path: "session/look",
    body: (at, file) => ({ paths: [pathOf(at, file)] }),
  },
  {
    name: "report, which also takes the hold",
    path: "session/report",
    body: (at, file, turn) => report(at, [file], turn),
  },
];

const cpuSeconds = (pid) => Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e9;
const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];

async function load(top, token, { url, file, pid }, seconds) {
  const args = ["-t1", `-c${CONNECTIONS}`, `-d${seconds}s`, "--timeout", "20s", "-s", "load.lua", url];
  const cpu = cpuSeconds(pid);
  const { stdout } = await top.start("wrk", [...args, "--", file, "application/cbor"], {
    env: { TOKEN: token },
  }).done;
  const [requests, microseconds, errors, slow] = /RESULT (.*)/.exec(stdout)[1].split(" ").map(Number);
  assert.is(errors, 0, stdout);
  return {
    requests,
    rate: (requests / microseconds) * 1e6,
    slow,
    cpu: ((cpuSeconds(pid) - cpu) / requests) * 1e6,
  };
}

async function measure(sandbox, title, env) {
  const hub = await TestHub.start(sandbox, ["--rate", "10000000"], env);
  const { top } = hub;
  top.ok("hub", "repo", "add", "shop");
  const token = hub.token("shop", "--agent");
  const send = async (at, path, body) => {
    const answer = await hub.call(`/v1/repos/shop/${path}`, {
      token,
      body,
      headers: { "skein-session": sessionOf(at) },
    });
    assert.is(answer.status, 200, JSON.stringify(answer.body));
    return answer.body;
  };
  const files = Array.from({ length: HOLDS }, (_, file) => file);
  for (let at = 0; at < SESSIONS; at += 50)
    await Promise.all(
      Array.from({ length: 50 }, (_, more) => send(at + more, "session/report", report(at + more, files, 0))),
    );
  assert.is((await send(0, "status", {})).agents.length, SESSIONS);
  assert.is((await send(0, "check-edit", CALLS[0].body(0, 0))).status, "stop");

  top.write("load.lua", SCRIPT);
  const contenders = CALLS.map(({ name, path, body }, index) => {
    const lines = Array.from({ length: SESSIONS * HOLDS * 2 }, (_, step) => {
      const [at, turn] = [step % SESSIONS, Math.floor(step / SESSIONS)];
      return `${sessionOf(at)}\t${JSON.stringify(body(at, turn % HOLDS, turn))}\n`;
    });
    top.write(`requests-${index}`, lines.join(""));
    return {
      name,
      url: `${hub.url}/v1/repos/shop/${path}`,
      file: `requests-${index}`,
      pid: hub.child.pid,
      runs: [],
    };
  });
  const { child } = top.start(process.execPath, ["-e", BARE]);
  sandbox.children.push(child);
  const url = await new Promise((resolve) => createInterface(child.stdout).once("line", resolve));
  const all = [{ name: "bare node:http", url, file: "requests-0", pid: child.pid, runs: [] }, ...contenders];

  for (const each of all) await load(top, token, each, 2);
  for (let round = 0; round < SKEIN_BENCH_ROUNDS; round++)
    for (const each of all) each.runs.push(await load(top, token, each, SKEIN_BENCH_SECONDS));
  console.log(`\n${title}: ${SESSIONS} sessions with ${HOLDS} holds each, ${CONNECTIONS} connections`);
  const of = ({ runs }, field) => median(runs.map((run) => run[field]));
  for (const each of all) {
    const share = (of(each, "rate") / of(all[0], "rate")).toFixed(2);
    const cost = `${of(each, "cpu").toFixed(0).padStart(4)} µs of its main thread, p99 ${(of(each, "slow") / 1000).toFixed(1)} ms`;
    console.log(`  ${each.name.padEnd(34)} ${of(each, "rate").toFixed(0).padStart(6)}/s ${share}x ${cost}`);
  }

  const resident = () =>
    Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${hub.child.pid}/status`, "utf8"))[1]) >> 10;
  const samples = [`${resident()} MB`];
  // PostgreSQL would take many minutes over the million, in the same hub code.
  const total = env ? 0 : Number(SKEIN_BENCH_REQUESTS);
  for (let [done, turn] = [0, 0]; done < total; ) {
    done += (await load(top, token, contenders[turn++ % contenders.length], SKEIN_BENCH_SECONDS)).requests;
    if (done >= (samples.length * total) / 5) samples.push(`${resident()} MB at ${done}`);
  }
  console.log(`  resident memory: ${samples.join(", ")}`);
  await hub.stop();
}

for (const backEnd of BACK_ENDS) {
  const sandbox = benchSandbox();
  const postgres = backEnd === "postgres" ? await Postgres.start() : undefined;
  try {
    const env = postgres && { SKEIN_HUB_DATABASE: await postgres.create() };
    await measure(sandbox, postgres ? "PostgreSQL" : "LevelDB", env);
  } finally {
    sandbox.remove();
    await postgres?.remove();
  }
}
