import type { Environment } from "../base/child-process.ts";

/** The commands that gain from the daemon's watcher, or from its being warm. */
export const SERVED_COMMANDS = ["hook", "snapshot", "diff", "restore", "undo"] as const;

export function isDaemonForbidden(env: Environment): boolean {
  return env.SKEIN_DAEMON === "off";
}

/** Not in the store or in /tmp, which an agent's sandbox may write. The last daemon to end removes it. */
export function socketDirectory({ HOME }: Environment): string | undefined {
  return HOME?.startsWith("/") ? `${HOME}/.skein-daemons` : undefined;
}

/** Where a hook's daemon is looked for. Cursor runs a user's hooks outside the project, and names that. */
export function startOfSearch(cwd: string, env: Environment): string {
  return env.CURSOR_PROJECT_DIR || cwd;
}
