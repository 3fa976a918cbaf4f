import { SkeinError } from "../base/errors.ts";
import { listSome } from "../base/text.ts";
import { DAY, formatDuration } from "../base/units.ts";
import { releaseFiles } from "../coordination/release.ts";
import { sessions } from "../coordination/sessions.ts";
import { type ActorId, actorLabel, sessionOf } from "../operation/actor.ts";
import { isInForce, LeaseSpace } from "../store/lease.ts";
import type { Settings } from "../store/settings.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";
import { lastEventNumber } from "./events.ts";
import {
  byMember,
  findWork,
  isSameCheckout,
  leadOf,
  type Member,
  nameOfWork,
  type Place,
  type Work,
  workAt,
} from "./items.ts";

// Silence makes a claim stale, and never free: only its lead or a takeover ends it.
const UNTIL_ENDED = { ttlMs: 36_500 * DAY };
const MOST_FENCED = 4;
const MOST_STINTS = 8;
const MOST_LOOKED_AT = 200;

/** By work. `reported` is when the lead last claimed it or made a checkpoint. */
export const claims = new LeaseSpace<{ reported: number }>("work/claim");

export interface Standing {
  lead: ActorId;
  fence: number;
  lastSeen: number;
  isStale: boolean;
}

/** A work and its claim, as one transaction saw them. */
export interface Seen {
  work: Work;
  standing: Standing | undefined;
}

/** A lead is heard from through any hook or tool call, so a busy agent's claim needs no renewing. */
export async function see(state: StateReader, settings: Settings, work: Work): Promise<Seen> {
  const claim = leadOf(work) && (await claims.get(state, [work.id]));
  if (!claim) return { work, standing: undefined };
  const session = await sessions.get(state, [claim.holder]);
  const lastSeen = Math.max(claim.data.reported, session?.data.lastSeen ?? 0);
  const isSilent = state.now - lastSeen >= settings.get("work.staleAfter");
  const isStale = isSilent || work.paused !== undefined || !(await isInForce(state, claim));
  return { work, standing: { lead: claim.holder, fence: claim.fence, lastSeen, isStale } };
}

/** A session and its subagents speak for each other; two subagents do not. */
export function speaksFor(actor: ActorId, lead: ActorId | undefined): boolean {
  return lead !== undefined && (actor === lead || sessionOf(actor) === lead || sessionOf(lead) === actor);
}

export function heldError(
  { id }: Work,
  { lead, fence, lastSeen, isStale }: Standing,
  now: number,
): SkeinError {
  const name = nameOfWork(id);
  const seen = `last heard from ${formatDuration(now - lastSeen)} ago`;
  return new SkeinError("held", `${name} is claimed by ${actorLabel(lead)}, ${seen}`, {
    hint: isStale
      ? `the claim is stale: \`skein work takeover ${name}\` takes it, with its files`
      : `help with \`skein work join ${name}\`, ask with \`skein inbox ask ${name}\`, or, if the lead is gone, \`skein work takeover --force ${name}\``,
    details: { work: name, holder: lead, fence, claim: isStale ? "stale" : "active" },
  });
}

export function checkUnfinished({ id, outcome }: Work): void {
  if (!outcome) return;
  throw new SkeinError("conflict", `${nameOfWork(id)} is finished (${outcome})`, {
    hint: `\`skein work reopen ${nameOfWork(id)}\` opens it again`,
  });
}

/** Makes the actor the lead, fencing any other. The caller has decided that it may, and records the event. */
export async function takeClaim(
  tx: Transaction,
  work: Work,
  actor: ActorId,
  place: Place | undefined,
): Promise<Work> {
  const data = { reported: tx.now };
  await claims.acquire(tx, [work.id], { holder: actor, term: UNTIL_ENDED, data, takeover: true });
  const since = (await lastEventNumber(tx)) + 1;
  const others = work.members
    .filter((member) => member.actor !== actor)
    .map((member): Member => (member.role === "lead" ? { ...member, role: "fenced", since } : member));
  const forgotten = others.filter(({ role }) => role === "fenced").slice(0, -MOST_FENCED);
  const last = work.stints.at(-1);
  const isNewStint = place && (last?.actor !== actor || !isSameCheckout(last, place) || last.isRecorded);
  return {
    ...work,
    members: [...others.filter((member) => !forgotten.includes(member)), { actor, role: "lead", since }],
    stints: isNewStint ? [...work.stints, { ...place, actor }].slice(-MOST_STINTS) : work.stints,
    paused: undefined,
    isHandedOver: undefined,
    isUnbrought: leadOf(work) === actor ? work.isUnbrought : true,
  };
}

/** Fails with `stale` unless the actor leads the work, under `fence` if it gives one. Counts as a report. */
export async function renewClaim(tx: Transaction, work: Work, actor: ActorId, fence?: number): Promise<void> {
  const name = nameOfWork(work.id);
  const claim = await claims.inForce(tx, [work.id]);
  if (claim && speaksFor(actor, claim.holder) && (fence ?? claim.fence) === claim.fence)
    return claims.put(tx, [work.id], { ...claim, data: { reported: tx.now } });

  const wasFenced = work.members.some((member) => member.role === "fenced" && speaksFor(actor, member.actor));
  if (!wasFenced) checkUnfinished(work);
  const fate = !claim
    ? `you hold no claim on ${name}`
    : speaksFor(actor, claim.holder)
      ? `the claim on ${name} is under fence ${claim.fence}, not ${fence}`
      : `${name} ${wasFenced ? "was taken over" : "is led"} by ${actorLabel(claim.holder)}`;
  throw new SkeinError("stale", `${fate}; nothing was recorded`, {
    hint: wasFenced
      ? `stop working on it; \`skein work show ${name}\` says where it stands`
      : `\`skein work takeover ${name}\` makes you its lead; with --claim-only it brings no files`,
    details: { work: name, holder: claim?.holder, fence: claim?.fence },
  });
}

export function dropClaim(tx: Transaction, work: Work): Work {
  claims.delete(tx, [work.id]);
  const members = work.members.filter(({ role }) => role !== "lead");
  return { ...work, members, stints: [], paused: undefined };
}

/** The work that the actor, its session or its subagents have a part in, newest first. */
export async function workOf(state: StateReader, actor: ActorId): Promise<{ work: Work; member: Member }[]> {
  const options = { reverse: true, limit: MOST_LOOKED_AT };
  const rows = [
    ...(await byMember.list(state, [actor], options)),
    ...(await (sessionOf(actor) === actor
      ? byMember.listBelow(state, actor, options)
      : byMember.list(state, [sessionOf(actor)], options))),
  ];
  return (await workAt(state, rows)).flatMap((work) =>
    work.members.flatMap((member) => (speaksFor(actor, member.actor) ? { work, member } : [])),
  );
}

export async function workLedBy(state: StateReader, actor: ActorId): Promise<Work[]> {
  return (await workOf(state, actor)).flatMap(({ work, member }) => (member.role === "lead" ? work : []));
}

/** The named work, or else the one that the actor takes itself to lead: it may not know of a takeover yet. */
export async function chosenWork(
  state: StateReader,
  actor: ActorId,
  name: string | undefined,
): Promise<Work> {
  if (name !== undefined) return findWork(state, name);
  const all = await workOf(state, actor);
  const own = all.filter(({ member }) => member.actor === actor);
  const parts = own.some(({ member }) => member.role === "lead") ? own : all;
  const led = parts.filter(({ member }) => member.role === "lead");
  const lastClaim = Math.max(0, ...led.map(({ member }) => member.since));
  const lost = parts.filter(({ member }) => member.role === "fenced" && member.since > lastClaim);
  const candidates = [...new Set([...led, ...lost].map(({ work }) => work))];
  if (candidates.length === 1) return candidates[0]!;
  if (candidates.length === 0)
    throw new SkeinError("not_found", "you lead no work", {
      hint: "name it, or claim it with `skein work start`",
    });
  throw new SkeinError(
    "ambiguous",
    `say which work: ${listSome(candidates.map(({ id }) => nameOfWork(id)))}`,
  );
}

/** Frees the files of an actor that has no work left to hold them for. */
export async function releaseIfIdle(tx: Transaction, actor: ActorId): Promise<void> {
  if ((await workLedBy(tx, actor)).length > 0) return;
  await releaseFiles(tx, actor);
}
