import { matchesAny } from "../path-patterns.ts";
import type { Policy, RequiredCheck } from "../policy.ts";

type PathRules = Pick<Policy, "exemptPaths" | "guardedPaths">;

/** The commands that a change calls for: the same answer for whoever runs them and whoever verifies. */
export function requiredCommands<Command extends RequiredCheck["commands"][number]>(
  commands: readonly Command[],
  { guardedPaths }: PathRules,
  changedPaths: readonly string[] | undefined,
): Command[] {
  if (!changedPaths?.length || changedPaths.some(matchesAny(guardedPaths))) return [...commands];
  return commands.filter(({ paths }) => paths.length === 0 || changedPaths.some(matchesAny(paths)));
}

export function isExempt(
  { exemptPaths, guardedPaths }: PathRules,
  changedPaths: readonly string[] = [],
): boolean {
  return (
    changedPaths.length > 0 &&
    changedPaths.every(matchesAny(exemptPaths)) &&
    !changedPaths.some(matchesAny(guardedPaths))
  );
}
