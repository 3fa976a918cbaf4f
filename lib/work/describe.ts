// Work in words, for terminals and for agents alike. Whatever someone wrote is quoted, and says whose it is.
import { displayPath, listSome, plural, quoted } from "../base/text.ts";
import { formatDuration } from "../base/units.ts";
import { actorLabel } from "../operation/actor.ts";
import { LONGEST } from "./notes.ts";
import type { Overlap } from "./overlaps.ts";
import type { EventView, Said, WorkView } from "./views.ts";

export function ago(time: string): string {
  return `${formatDuration(Date.now() - Date.parse(time))} ago`;
}

export function describeSaid({ text, by }: Said, most: number = LONGEST.summary): string {
  return `${quoted(text, most)} (by ${actorLabel(by)})`;
}

export function describeTitle({ title, createdBy }: WorkView): string {
  return describeSaid({ text: title, by: createdBy });
}

export function describeStanding({ state, outcome, lead, claim, lastSeen, waitingOn }: WorkView): string {
  const waiting = waitingOn && !outcome ? `, waiting on ${listSome(waitingOn)}` : "";
  if (!lead) return `${outcome ?? (state === "open" ? "unclaimed" : "handed over")}${waiting}`;
  const word = state === "active" && claim === "stale" ? "stale" : state;
  const stale = state === "blocked" && claim === "stale" ? " and stale" : "";
  return `${word}${stale}, led by ${actorLabel(lead)}, heard from ${ago(lastSeen!)}${waiting}`;
}

export function describeWork(work: WorkView): string {
  return `${work.id} ${describeTitle(work)}: ${describeStanding(work)}`;
}

/** What whoever goes on with the work has to know, as labels and values. */
export function detailsOf(work: WorkView, most?: number): [string, string][] {
  const { summary, next, blocker, paths, files, checkout, branch } = work;
  const where =
    checkout && `checkout ${displayPath(checkout)}${branch ? ` on branch ${quoted(branch)}` : ""}`;
  const rows: [string, string | undefined][] = [
    ["last", summary && summary.text !== blocker?.text ? describeSaid(summary, most) : undefined],
    ["blocker", blocker && describeSaid(blocker, most)],
    ["next", next && describeSaid(next, most)],
    ["paths", paths && describePaths(paths, most ? 5 : paths.length)],
    ["files", files ? `${files} changed, in ${where}` : where && `in ${where}`],
  ];
  return rows.filter((row): row is [string, string] => row[1] !== undefined);
}

export function describePaths(paths: readonly string[], most = 5): string {
  return listSome(
    paths.map((path) => displayPath(path || ".")),
    most,
  );
}

export function describeEvent(event: EventView): string {
  const { kind, actor, from, title, summary, next, refs, files } = event;
  const words = summary ?? title;
  return [
    `${kind} by ${actorLabel(actor)}${from ? ` from ${actorLabel(from)}` : ""}${words ? `: ${quoted(words, LONGEST.summary)}` : ""}`,
    next && `next: ${quoted(next, LONGEST.next)}`,
    refs && `see ${refs.map((ref) => quoted(ref)).join(", ")}`,
    files && plural(files, "file"),
  ]
    .filter(Boolean)
    .join("; ");
}

export function describeOverlap({ work, lead, paths }: Overlap): string {
  return `${work}, led by ${actorLabel(lead)}, in ${describePaths(paths)}`;
}
