import { createHmac, randomBytes } from "node:crypto";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { readIfPresent } from "../../base/files.ts";
import type { LocalStore } from "../../store/store.ts";
import type { Recipe } from "../recipe.ts";
import { askProgram } from "./process-group.ts";
import { findProgram, type Job, type Runner } from "./runner.ts";
import type { SitePlan } from "./site.ts";

/** A digest of all that is known to bear on a run beside its tree and recipe. */
export async function toolchainDigest(
  store: LocalStore,
  { toolchain, commands, image }: Recipe,
  { runner, job, plan }: { runner: Runner; job: Job; plan: SitePlan },
  signal: AbortSignal | undefined,
): Promise<string> {
  const probes = await Promise.all(
    image ? [] : toolchain.map((argv) => askProgram(runner.invocation(job, argv), signal)),
  );
  const programs = image ? [] : commands.flatMap(({ argv }) => findProgram(argv[0]!, job.env) ?? []);
  const files = [...programs, ...(plan.isInPlace ? plan.secrets : [])].map((path) => {
    const { ino, size, mtimeMs } = statSync(path);
    return [ino, size, mtimeMs];
  });
  const facts = {
    machine: [process.platform, process.arch],
    probes,
    files,
    dependencies: plan.lent.map(({ path, fingerprint }) => [path, fingerprint]),
    submodules: plan.submodules,
    values: job.passed.map((name) => job.env[name]),
  };
  return createHmac("sha256", localKey(store)).update(JSON.stringify(facts)).digest("hex");
}

/** Keeps a published digest from confirming a guess at a variable's value. Losing it only costs a run. */
function localKey({ directory }: LocalStore): Buffer {
  const path = `${directory}/cache/toolchain-key`;
  const stored = readIfPresent(path);
  if (stored?.length) return stored;
  const key = randomBytes(32);
  mkdirSync(`${directory}/cache`, { recursive: true });
  writeFileSync(path, key, { mode: 0o600 });
  return key;
}
