import { existsSync } from "node:fs";
import { basename } from "node:path";
import { isDaemonForbidden, SERVED_COMMANDS, socketDirectory } from "../daemon/served.ts";
import { loadBundle } from "./bundle-loader.ts";
import type { forward } from "./forward.ts";
import { splitLeading } from "./leading-options.ts";

/** The names in `cmd/`, set by the build. */
declare const SKEIN_COMMANDS: string[];

/** What the build makes of each file in `cmd/`. */
export interface CommandBundle {
  main(args: string[], leading: string[]): Promise<number>;
  fail(args: string[], error: unknown): number;
}

/** Runs `skein NAME ...`, or `skein-NAME ...` if `executable` is so called. */
export async function dispatch(executable: string, argv: string[]): Promise<number> {
  const own = /^skein-(.+)$/.exec(basename(executable))?.[1];
  const { leading, words } = splitLeading(own && SKEIN_COMMANDS.includes(own) ? [own, ...argv] : argv);
  const [name, ...rest] = words;
  if (SERVED_COMMANDS.some((served) => served === name) && mayHaveDaemon()) {
    const args = [...leading, ...rest];
    const code = await loadBundle<{ forward: typeof forward }>("cli/forward")
      .forward(name!, args)
      .catch((error) => loadBundle<CommandBundle>(`cmd/${name}`).fail(args, error));
    if (code !== undefined) return code;
  }
  if (name && SKEIN_COMMANDS.includes(name)) return run(`cmd/${name}`, rest, leading);
  if (name === undefined || name === "--help" || name === "-h") return run("cmd/help", rest, leading);
  return run(name.startsWith("-") ? "cmd/help" : "cli/external-command", words, leading);
}

function mayHaveDaemon(): boolean {
  return !isDaemonForbidden(process.env) && existsSync(socketDirectory(process.env) ?? "");
}

function run(bundle: string, args: string[], leading: string[]): Promise<number> {
  return loadBundle<CommandBundle>(bundle).main(args, leading);
}
