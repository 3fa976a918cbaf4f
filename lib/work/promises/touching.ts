import { globToRegExp } from "../../base/glob.ts";
import { ancestorsOf, isWithin, nameOf } from "../../base/paths.ts";
import { matchesAny } from "../../evidence/path-patterns.ts";
import type { StateReader } from "../../store/state/transaction.ts";
import { byPlace, type PromiseRow, promisesAt } from "./rows.ts";

/** The active promises that cover one of `paths`, or something below one. Oldest first; it scans nothing. */
export async function promisesTouching(state: StateReader, paths: readonly string[]): Promise<PromiseRow[]> {
  if (paths.length === 0 || (await byPlace.list(state, [], { limit: 1 })).length === 0) return [];
  const within = new Map<string, string[]>();
  const numbers = new Set<number>();
  for (const path of new Set(paths)) {
    for (const { parts } of await byPlace.listBelow(state, path)) numbers.add(Number(parts[1]));
    for (const place of new Set([path, ...ancestorsOf(path), ""]))
      if (!within.get(place)?.push(path)) within.set(place, [path]);
  }
  for (const [place, below] of within) {
    for (const { parts, value: patterns } of await byPlace.list(state, [place])) {
      const number = Number(parts[1]);
      if (!numbers.has(number) && below.some(mayMatch(patterns))) numbers.add(number);
    }
  }
  return promisesAt(
    state,
    [...numbers].sort((left, right) => left - right),
  );
}

/** A name such as `app/[id]` also stands for itself. A path with no extension may be a directory that holds a match. */
function mayMatch(patterns: readonly string[]): (path: string) => boolean {
  const matches = matchesAny(patterns);
  const directories = patterns.flatMap(ancestorsOf).map((directory) => globToRegExp(directory, true));
  return (path) =>
    matches(path) ||
    patterns.some((pattern) => isWithin(path, pattern) || isWithin(pattern, path)) ||
    (!/.\./.test(nameOf(path)) &&
      directories.some((directory) => directory.test(path) || directory.test(`${path}/`)));
}
