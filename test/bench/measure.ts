// Times contenders in turns within one run, so that a noisy machine slows them alike.
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { Sandbox } from "../support/sandbox.ts";

/**
 * Each contender is `{ name, run, before?, after? }`. Only `run` is timed; `after` gets its result and must
 * throw unless the work was really done. Returns each one's median and quartiles in milliseconds, by name.
 */
export async function race(contenders, { rounds = 15, warmUp = 1 } = {}) {
  const times = contenders.map(() => []);
  for (let round = -warmUp; round < rounds; round++) {
    for (let step = 0; step < contenders.length; step++) {
      const at = (step + round + warmUp) % contenders.length;
      const { run, before, after } = contenders[at];
      const prepared = await before?.(round + warmUp);
      const start = performance.now();
      const result = await run(prepared);
      if (round >= 0) times[at].push(performance.now() - start);
      await after?.(result, prepared);
    }
  }
  return Object.fromEntries(contenders.map(({ name }, at) => [name, summarize(times[at])]));
}

function summarize(samples) {
  const sorted = samples.toSorted((left, right) => left - right);
  const at = (share) => sorted[Math.round((sorted.length - 1) * share)];
  return { median: at(0.5), low: at(0.25), high: at(0.75) };
}

/** The floor for any command: Node starting and doing nothing. */
export function bareNode(directory) {
  return { name: "node -e 0", run: () => directory.run(process.execPath, ["-e", "0"]) };
}

/** Prints `race`'s results, each as a multiple of the baseline's median. */
export function report(title, results, baseline) {
  console.log(`\n${title}`);
  const width = Math.max(...Object.keys(results).map((name) => name.length));
  for (const [name, { median, low, high }] of Object.entries(results)) {
    const ratio = `${(median / results[baseline].median).toFixed(2)}x`;
    console.log(
      `  ${name.padEnd(width)} ${median.toFixed(1).padStart(9)} ms ${ratio.padStart(7)}  (${low.toFixed(1)}-${high.toFixed(1)})`,
    );
  }
}

/** A command's peak resident memory in MB, from GNU time. Options are spawnSync's. */
export function peakMemory(directory, program, args, options = {}) {
  const { status, stderr } = spawnSync("time", ["-f", "\npeak %M", program, ...args], {
    cwd: directory.root,
    env: directory.sandbox.env,
    encoding: "utf8",
    stdio: ["pipe", "ignore", "pipe"],
    ...options,
  });
  if (status !== 0) throw new Error(`${program} failed under GNU time: ${stderr}`);
  return Number(/peak (\d+)\n$/.exec(stderr)[1]) / 1024;
}

/** A sandbox for long runs, whose `git` is the one that SKEIN_BENCH_GIT names. */
export function benchSandbox() {
  const sandbox = new Sandbox();
  sandbox.timeoutMs = 30 * 60_000;
  const { SKEIN_BENCH_GIT } = process.env;
  if (SKEIN_BENCH_GIT?.includes("/")) symlinkSync(resolve(SKEIN_BENCH_GIT), `${sandbox.root}/bin/git`);
  return sandbox;
}
