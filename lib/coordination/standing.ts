import { diffLines, type Hunk } from "../source/text/line-diff.ts";
import { mergedLines, mergeRegions, mergeSide } from "../source/text/line-merge.ts";
import { type Lines, withoutCarriageReturns } from "../source/text/lines.ts";
import { diffThroughFormatting } from "../source/text/reformatting.ts";
import type { ObjectReader } from "../store/objects/object-store.ts";
import { storedLines, WITHIN_A_HOOK } from "./edited-file.ts";
import type { Announcement, Hold } from "./holds.ts";
import { claimRegions, followRegions, type Region } from "./regions.ts";

/** How a hold stands against its file as that is now. */
export interface Standing {
  /** The holder's lines in the file. */
  regions: Region[];
  /** Its announced edits that are still to land, each with the file as it would leave it. */
  coming: { announcement: Announcement; lines: Lines }[];
}

/** Whether a holder's lines stay its own when somebody else rewrites them, beyond reformatting. */
export type Rewrites = "keep" | "lose";

/** Undefined if the hold cannot be followed by lines. */
export async function standingOf(
  objects: ObjectReader,
  hold: Hold,
  current: Lines,
  now: number,
  rewrites: Rewrites,
): Promise<Standing | undefined> {
  let known = hold.isOpaque ? undefined : await storedLines(objects, hold.latest);
  if (!known) return undefined;
  let { regions } = hold;
  const coming: Standing["coming"] = [];
  for (const announcement of hold.announced) {
    const sides = await sidesOf(objects, announcement);
    if (!sides) {
      if (now < announcement.until) return undefined;
      continue;
    }
    const fate = fateOf(sides, current);
    if (fate === "landed") {
      regions = claimEdit(
        follow(regions, known, sides.before, rewrites),
        sides.before,
        sides.after,
        announcement,
      );
      known = sides.after;
    } else if (fate && now < announcement.until) coming.push({ announcement, lines: fate });
  }
  return { regions: follow(regions, known, current, rewrites), coming };
}

/** The holder's copy and its regions there, once its announced edits have been made. */
export async function withComing(
  objects: ObjectReader,
  standing: Standing,
  current: Lines,
): Promise<{ lines: Lines; regions: Region[] }> {
  let [lines, regions] = [current, standing.regions];
  for (const { announcement } of standing.coming) {
    const next = fateOf((await sidesOf(objects, announcement))!, lines);
    if (!next || next === "landed") continue;
    regions = claimEdit(regions, lines, next, announcement);
    lines = next;
  }
  return { lines, regions };
}

export interface Sides {
  before: Lines;
  after: Lines;
}

export async function sidesOf(
  objects: ObjectReader,
  { isForeseen, before, after }: Announcement,
): Promise<Sides | undefined> {
  if (!isForeseen) return undefined;
  const [old, fresh] = [await storedLines(objects, before), await storedLines(objects, after)];
  return old && fresh && { before: old, after: fresh };
}

/**
 * "landed" if the file holds the edit, the file as the edit would leave it if it does not, and undefined if
 * other changes to the same lines hide which.
 */
export function fateOf({ before, after }: Sides, current: Lines): "landed" | Lines | undefined {
  const regions = mergeRegions(
    mergeSide(before, current, WITHIN_A_HOOK),
    mergeSide(before, after, WITHIN_A_HOOK),
    "merge",
  );
  if (regions.some(({ outcome }) => outcome === "theirs")) {
    return mergedLines(current, after, regions, ({ ours }) => current.slice(ours.start, ours.end));
  }
  return regions.some(({ outcome }) => outcome === "conflict") ? undefined : "landed";
}

/** Regions of `from` as they stand in `to`. */
export function follow(regions: readonly Region[], from: Lines, to: Lines, rewrites: Rewrites): Region[] {
  if (regions.length === 0) return [];
  const hunks = diffThroughFormatting(
    withoutCarriageReturns(from),
    withoutCarriageReturns(to),
    WITHIN_A_HOOK,
  );
  return followRegions(regions, hunks, ({ isFormatting }) => isFormatting || rewrites === "keep");
}

/** The holder's regions of `before`, with what its edit adds, as they stand in `after`. */
export function claimEdit(
  regions: readonly Region[],
  before: Lines,
  after: Lines,
  edit: Pick<Announcement, "edit" | "before">,
): Region[] {
  return claimRegions(regions, changedLines(before, after), edit.edit, edit.before);
}

/** A new line ending does not make a line anyone's work. */
export function changedLines(before: Lines, after: Lines): Hunk[] {
  return diffLines(withoutCarriageReturns(before), withoutCarriageReturns(after), WITHIN_A_HOOK);
}
