// Hooks and the MCP server run outside a client's sandbox, and trust a store's links, config and state. So they
// serve a sandboxed agent only from a store that its shell cannot write.
import type { Environment } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import { lstatIfPresent } from "../base/files.ts";
import { isWithin } from "../base/paths.ts";
import { displayPath } from "../base/text.ts";
import { type Location, resolveLinks } from "../source/checkout.ts";

/** Codex's sandbox can write the checkout at `root` but for its `.git`, and the temporary directories. */
export function exposureOf(store: string, root: string, { TMPDIR }: Environment): SkeinError | undefined {
  if (isWithin(store, `${root}/.git`)) return undefined;
  const temporary = [TMPDIR || "/tmp", "/tmp"].map(resolveLinks);
  // A project that is itself in a temporary directory has no better place for its store.
  const open = [root, ...temporary.filter((directory) => !isWithin(root, directory))];
  if (!open.some((directory) => isWithin(store, directory)) || !lstatIfPresent(store)) return undefined;
  return new SkeinError(
    "refused",
    `the agent's sandbox can write the store at ${displayPath(store)}, so Skein does not use it for that agent`,
    { hint: "start the agent in a Git checkout, or in a workspace: `skein workspace create ../NAME`" },
  );
}

/** The one store that serves an agent whose sandbox is at this location. Any other could be of its own making. */
export function storeOutsideSandbox({ storeDirectory, checkout }: Location, env: Environment): string {
  const exposure = exposureOf(storeDirectory, checkout.root, env);
  if (exposure) throw exposure;
  return storeDirectory;
}
