// Runs each test file in a process of its own, as many at a time as there are cores.
// usage: run.ts FOLDER... [-- WORD...]   (words select the files whose path holds one)
import { spawn } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";

const FILE_TIMEOUT_MS = 8 * 60_000;
const PASSED_ON = /^(PATH|TMPDIR|SKEIN_TEST_\w+)$/;

// The longest start first, so that no core waits at the end. Size tells, but for those that run pages or builds.
const weightOf = (file) => statSync(file).size * (/\/(manual|package|install)\.test/.test(file) ? 100 : 1);

const args = process.argv.slice(2);
const dashes = args.includes("--") ? args.indexOf("--") : args.length;
const words = args.slice(dashes + 1);
const files = args
  .slice(0, dashes)
  .flatMap((folder) =>
    readdirSync(`test/${folder}`, { recursive: true }).map((file) => `test/${folder}/${file}`),
  )
  .filter(
    (file) => file.endsWith(".test.ts") && (words.length === 0 || words.some((word) => file.includes(word))),
  )
  .sort((left, right) => weightOf(right) - weightOf(left));

const home = mkdtempSync(join(tmpdir(), "skein-home-"));
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))),
  HOME: home,
};
const totals = { passed: 0, failed: 0, skipped: 0 };

async function runFile(file) {
  const started = Date.now();
  const child = spawn(process.execPath, ["--import", "tsx", file], {
    env: { ...env, NO_COLOR: "1" },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: FILE_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  const chunks = [];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => chunks.push(chunk));
  const status = await new Promise((resolve) => child.on("close", resolve));
  const output = Buffer.concat(chunks).toString();

  const count = (label) => Number(new RegExp(`^ +${label}: +(\\d+)`, "m").exec(output)?.[1] ?? 0);
  const [passed, skipped] = [count("Passed"), count("Skipped")];
  // A file that dies, or ends before its summary, has failed whatever it counted.
  const failed = Math.max(count("Total") - passed, status !== 0 || passed + skipped === 0 ? 1 : 0);
  totals.passed += passed;
  totals.failed += failed;
  totals.skipped += skipped;
  console.log(
    `${failed ? "FAIL" : "ok  "} ${file} (${passed} in ${((Date.now() - started) / 1000).toFixed(1)} s)`,
  );
  process.stdout.write(failed ? output : (output.match(/^skipped: .*\n/gm) ?? []).join(""));
}

// It fills every core by itself, and its hooks have deadlines to meet.
const crowding = files.indexOf("test/cli/concurrency.test.ts");
if (crowding >= 0) await runFile(files.splice(crowding, 1)[0]);
await Promise.all(
  Array.from({ length: availableParallelism() }, async () => {
    while (files.length > 0) await runFile(files.shift());
  }),
);
rmSync(home, { recursive: true, force: true });
console.log(
  `${totals.passed} passed, ${totals.failed} failed${totals.skipped ? `, ${totals.skipped} skipped` : ""}`,
);
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;
