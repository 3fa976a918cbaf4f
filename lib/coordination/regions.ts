import type { Hunk } from "../source/text/line-diff.ts";
import { isEmpty, overlaps, type Span } from "../source/text/lines.ts";
import type { HeldVersion } from "./versions.ts";

/** Lines that a holder wrote, or the place where it removed some. */
export interface Region extends Span {
  /** Stays the same as the lines shift or their holder rewrites them, so that nobody is refused twice. */
  id: string;
  /** For a removal: the version and the lines that it removed. */
  removed?: ({ from: HeldVersion } & Span) | undefined;
}

/** Where sorted regions stand after `hunks`. Rewritten lines stay owned only if `keeps` says so. */
export function followRegions<H extends Hunk>(
  regions: readonly Region[],
  hunks: readonly H[],
  keeps: (hunk: H) => boolean,
): Region[] {
  const followed: Region[] = [];
  let first = 0;
  for (const region of regions) {
    while (first < hunks.length && hunks[first]!.old.end <= region.start) first++;
    const add = (start: number, end: number): void => {
      const last = followed.at(-1);
      if (last?.id === region.id && last.end >= start) last.end = Math.max(last.end, end);
      else followed.push({ ...region, start, end });
    };
    let shift = first === 0 ? 0 : hunks[first - 1]!.new.end - hunks[first - 1]!.old.end;
    let at = region.start;
    let next = first;
    for (; next < hunks.length && overlaps(hunks[next]!.old, region); next++) {
      const hunk = hunks[next]!;
      if (at < hunk.old.start) add(at + shift, hunk.old.start + shift);
      if (keeps(hunk)) add(hunk.new.start, isEmpty(region) ? hunk.new.start : hunk.new.end);
      at = hunk.old.end;
      shift = hunk.new.end - hunk.old.end;
    }
    if (at < region.end || next === first) add(at + shift, region.end + shift);
  }
  return followed;
}

/** The holder's regions after its own edit, number `edit`, made `hunks` to the version `before`. */
export function claimRegions(
  regions: readonly Region[],
  hunks: readonly Hunk[],
  edit: number,
  before: HeldVersion | undefined,
): Region[] {
  const claimed = hunks.map(
    (hunk, index): Region => ({
      ...hunk.new,
      id: regions.find((region) => overlaps(region, hunk.old))?.id ?? regionId(edit, index),
      removed: isEmpty(hunk.new) && before ? { from: before, ...hunk.old } : undefined,
    }),
  );
  return [...followRegions(regions, hunks, () => false), ...claimed].sort(
    (left, right) => left.start - right.start || left.end - right.end,
  );
}

export function regionId(edit: number, hunkIndex: number): string {
  return `${edit}.${hunkIndex}`;
}

/** The start and end of each span in turn, which is how they travel. */
export function edgesOf(spans: readonly Span[]): number[] {
  return spans.flatMap(({ start, end }) => [start, end]);
}

export function spansOf(edges: readonly number[]): Span[] {
  return edges.flatMap((start, at) => (at % 2 === 0 ? { start, end: edges[at + 1]! } : []));
}
