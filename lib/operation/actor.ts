import { plainLine } from "../base/text.ts";

/** `CLIENT:SESSION`, or `CLIENT:SESSION/SUBAGENT`. Each part is percent-encoded, so an id is safe to print. */
export type ActorId = string;

const LONGEST_PART = 128;
const LONGEST_UNSHORTENED = 20;

export function actorId(client: string, session: string, subagent?: string): ActorId {
  const encode = (part: string): string => encodeURIComponent(plainLine(part, LONGEST_PART));
  return `${encode(client)}:${encode(session)}${subagent ? `/${encode(subagent)}` : ""}`;
}

/** Whoever types commands without naming a session. */
export const PERSON: ActorId = "user:local";

export function isPerson(actor: ActorId): boolean {
  return actor.startsWith("user:");
}

/** An actor as a person types it: a full id, or a bare session name. */
export function parseActor(text: string): ActorId {
  if (/^[\w.%~!*'()-]+:[\w.%~!*'()-]+(\/[\w.%~!*'()-]+)?$/.test(text)) return text;
  return actorId("cli", text);
}

/** The session that an actor belongs to: itself, or a subagent's parent. */
export function sessionOf(actor: ActorId): ActorId {
  return actor.split("/")[0]!;
}

/** A short name for messages, such as `claude:b1fef541`. */
export function actorLabel(actor: ActorId): string {
  if (actor === PERSON) return "user";
  return actor.replace(/(?<=[:/])[^/]+/g, (part) => {
    if (part.length <= LONGEST_UNSHORTENED && !/^[0-9a-f]{16,}$/.test(part)) return part;
    // Random ids differ from the start; others, such as version 7 UUIDs, begin with a time or a fixed word.
    return /^[0-9a-f]{8}(?!-[0-9a-f]{4}-7)/.test(part) ? part.slice(0, 8) : part.slice(-8);
  });
}

/** True if `name` is the actor's id, label, client or session, or starts one of them. */
export function answersTo(actor: ActorId, name: string): boolean {
  const forms = [actor, actorLabel(actor)].flatMap((form) => [form, form.slice(form.indexOf(":") + 1)]);
  const isAbbreviatedId = /[0-9a-f]{6}[0-9a-f-]*$/.test(name);
  return forms.some(
    (form) =>
      form === name || (form.startsWith(name) && (isAbbreviatedId || ":/".includes(form[name.length]!))),
  );
}
