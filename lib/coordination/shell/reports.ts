import type { ObjectId } from "../../../objects-format/object.ts";
import { displayPath, listSome, quoted } from "../../base/text.ts";
import { type ActorId, actorLabel } from "../../operation/actor.ts";
import { shortId } from "../../source/revisions.ts";
import { describeSpans } from "../../source/text/lines.ts";
import type { Finding } from "../findings.ts";
import { describeCheckout } from "../messages.ts";

const LONGEST_TASK = 120;

function who(actor: ActorId, task: string | undefined): string {
  return `${actorLabel(actor)}${task ? ` (its task: ${quoted(task, LONGEST_TASK)})` : ""}`;
}

function places(findings: readonly Finding[]): string {
  return listSome(
    findings.map(
      ({ path, lines }) => displayPath(path) + (lines.length > 0 ? ` (${describeSpans(lines)})` : ""),
    ),
  );
}

/** The findings of each holder, in each of its checkouts. */
export function byHolder(findings: readonly Finding[]): Finding[][] {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    const key = `${finding.holder} ${finding.root}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(finding);
  }
  return [...groups.values()];
}

function workOf(findings: readonly Finding[]): string {
  return listSome(
    byHolder(findings).map((group) => {
      const { holder, task } = group[0]!;
      const where = describeCheckout(group[0]!);
      return `${who(holder, task)} in ${places(group)}${where ? ` of ${where}` : ""}`;
    }),
  );
}

export function discardRefusal(findings: readonly Finding[]): string {
  return (
    `Skein stopped this command once. It would discard the uncommitted work of ${workOf(findings)}.\n` +
    "Options: name only your own files; take back your own turn with `skein undo`; use a worktree of your own; " +
    "ask the user; or, if it is needed as it is, repeat the command and it will pass, after a snapshot."
  );
}

export function snapshotNote(entry: ObjectId): string {
  return `Skein: the files are saved as they were before this command; \`skein restore ${shortId(entry)} PATH\` brings one back.`;
}

/** For the actor whose command it was. */
export function collisionNote(findings: readonly Finding[]): string {
  const [here, elsewhere] = [
    findings.filter((each) => !describeCheckout(each)),
    findings.filter(describeCheckout),
  ];
  return [
    "Skein:",
    here.length > 0 ? `this command overwrote the uncommitted work of ${workOf(here)}.` : [],
    elsewhere.length > 0
      ? `${here.length > 0 ? "Its" : "this command's"} changes conflict with the work of ${workOf(elsewhere)}.`
      : [],
    "Skein is telling them too. Unless that was meant, put those lines back, or ask the user.",
  ]
    .flat()
    .join(" ");
}

/** For the holder, whose findings these all are. */
export function collisionNotice(
  actor: ActorId,
  task: string | undefined,
  root: string,
  findings: readonly Finding[],
): string {
  const command = `A shell command of ${who(actor, task)}`;
  return findings[0]!.root
    ? `${command}, in the worktree ${displayPath(root)}, made changes that conflict with yours in ${places(findings)}.`
    : `${command} overwrote your uncommitted work in ${places(findings)}. Read it again before you go on.`;
}

/** For a holder on another machine, of a command or a save that could not be stopped. */
export function distantCollisionNotice(
  actor: ActorId,
  task: string | undefined,
  member: string | undefined,
  findings: readonly Finding[],
): string {
  const where = describeCheckout({ root: undefined, member }) ?? "another checkout";
  return `${who(actor, task)}, in ${where}, made changes that conflict with yours in ${places(findings)}.`;
}
