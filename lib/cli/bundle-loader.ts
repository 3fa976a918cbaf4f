import { accessSync, constants, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";
import { replaceFile } from "../base/durable.ts";
import { isSystemError } from "../base/errors.ts";
import { readIfPresent } from "../base/files.ts";
import { packageFile } from "../base/installation.ts";

/** A digest of every bundle, set by the build: V8 itself checks only that a source has the same length. */
declare const SKEIN_BUILD: string;
declare const require: (id: string) => unknown;

// Together they take 7 ms to load, so that waits for their first use.
const COSTLY_BUILT_INS = ["node:crypto", "node:zlib"];

const loaded = new Map<string, unknown>();

/**
 * Runs `dist/NAME.cjs` from V8's compiled form, which saves a hook a fifth of its time. That form is made on
 * first use by each version of Node, if the installation is writable.
 */
export function loadBundle<Exports>(name: string): Exports {
  if (loaded.has(name)) return loaded.get(name) as Exports;
  const filename = packageFile("dist", `${name}.cjs`);
  const cachePath = packageFile("dist", "cache", `${SKEIN_BUILD}-${process.version}-${process.arch}`, name);
  const source = `(function (module, exports, require, __dirname) {${readFileSync(filename, "utf8")}\n})`;
  const cachedData = readIfPresent(cachePath);
  if (!cachedData) saveCompiled(source, filename, cachePath);

  const module = { exports: {} };
  new Script(source, { filename, cachedData }).runInThisContext()(
    module,
    module.exports,
    requireFromBundle,
    dirname(filename),
  );
  loaded.set(name, module.exports);
  return module.exports as Exports;
}

function requireFromBundle(id: string): unknown {
  if (id.startsWith("vendor/")) return loadBundle(id);
  if (id.startsWith("./")) return loadBundle(`cmd/${id.slice("./".length, -".cjs".length)}`);
  if (!COSTLY_BUILT_INS.includes(id)) return require(id);
  let module: Record<string | symbol, unknown> | undefined;
  const real = (): Record<string | symbol, unknown> => (module ??= process.getBuiltinModule(id) as never);
  return new Proxy({}, { get: (_, name) => real()[name], getPrototypeOf: real });
}

function saveCompiled(source: string, filename: string, cachePath: string): void {
  try {
    mkdirSync(dirname(cachePath), { recursive: true });
    accessSync(dirname(cachePath), constants.W_OK);
    // Every function is compiled now, not only those that this run happens to call.
    const { setFlagsFromString } = process.getBuiltinModule("node:v8");
    setFlagsFromString("--no-lazy");
    const script = new Script(source, { filename });
    setFlagsFromString("--lazy");
    replaceFile(cachePath, script.createCachedData(), { temporary: `${cachePath}.${Math.random()}` });
  } catch (error) {
    if (!isSystemError(error)) throw error;
  }
}
