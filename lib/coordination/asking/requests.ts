// How an actor gets a lease from its holder: it asks, and the holder answers or the request lapses.
import { SkeinError } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { displayPath, listSome, quoted } from "../../base/text.ts";
import { MINUTE } from "../../base/units.ts";
import { type ActorId, actorLabel } from "../../operation/actor.ts";
import { allInForce, type LeaseTerm } from "../../store/lease.ts";
import { KeySpace } from "../../store/state/key-space.ts";
import type { StateReader, Transaction } from "../../store/state/transaction.ts";
import { notify, retract } from "../notices.ts";
import { sessions } from "../sessions.ts";

/** Shorter than a session may idle, so that an asker who only waits still hears of the lapse. */
export const REQUEST_MS = 15 * MINUTE;
const MOST_BY_AN_ASKER = 8;
const MOST_FOR_A_THING = 4;
const MOST_IN_ALL = 1000;

/** Who has a thing, for as long as all of these terms last. */
export interface Tenure {
  holder: ActorId;
  terms: LeaseTerm[];
}

/** A kind of leased thing that can be asked for. */
export interface Askable {
  kind: string;
  /** The command and the MCP tool with which a holder answers. */
  answeredBy: { command: string; tool: string };
  /** What the recipient may do now, as a sentence. */
  onceGranted: string;
  /** If set, a request lasts this long, whatever becomes of the asker's session. */
  lastsMs?: number;
  tenuresOf(state: StateReader, name: string): Promise<Tenure[]>;
  transfer(tx: Transaction, name: string, from: ActorId, to: ActorId): Promise<void>;
}

export interface Request extends Tenure {
  kind: string;
  name: string;
  asker: ActorId;
  /** The asker's session. */
  askerTerm: LeaseTerm | undefined;
  note?: string | undefined;
  /** Set if it is about paths that the asker's own work names too. */
  overlap?: { work: string; paths: string[] } | undefined;
  /** The holder's latest word, short of granting or declining. */
  reply?: { kind: "ack" | "split" | "join"; note?: string | undefined } | undefined;
  until: number;
  /** A declined request stays until it would have lapsed, so that the holder is not asked again. */
  state: "pending" | "declined";
}

export interface RequestEvent extends Pick<Request, "kind" | "name" | "asker" | "holder"> {
  type: `request-${"filed" | "replied" | "granted" | "declined" | "withdrawn" | "resolved"}`;
}

/** By kind, name, holder and asker. */
export const requests = new KeySpace<Request>("live/request");

export function partsOf({ kind, name, holder, asker }: Omit<RequestEvent, "type">): string[] {
  return [kind, name, holder, asker];
}

export function topicOf(request: Omit<RequestEvent, "type">): string {
  return requests.key(partsOf(request));
}

export function requestId(request: Omit<RequestEvent, "type">): string {
  return `r${sha256(Buffer.from(topicOf(request))).toString("hex", 0, 4)}`;
}

function lifeOf({ terms, askerTerm, until }: Request): LeaseTerm[] {
  return [{ until }, ...(askerTerm ? [askerTerm] : []), ...terms];
}

/** Those that have not lapsed: all of them, or those for one kind or thing. */
export async function currentRequests(state: StateReader, under: string[] = []): Promise<Request[]> {
  const current: Request[] = [];
  for (const { value } of await requests.list(state, under))
    if (await allInForce(state, lifeOf(value))) current.push(value);
  return current;
}

/** Files a request, unless the same one stands already. Fails with `limit`, having filed nothing, past a cap. */
export async function fileRequest(
  tx: Transaction,
  { kind, answeredBy, lastsMs }: Askable,
  wish: Tenure & Pick<Request, "name" | "asker" | "note" | "overlap">,
): Promise<Request> {
  const { name, asker, holder, note, terms, overlap } = wish;
  const current = await pruneRequests(tx);
  const topic = topicOf({ kind, ...wish });
  const earlier = current.find((each) => topicOf(each) === topic);
  if (earlier && (earlier.state === "declined" || !note || earlier.note)) return earlier;
  if (!earlier) checkCaps(current, kind, name, asker);

  const session = await sessions.get(tx, [asker]);
  const request: Request = {
    ...wish,
    kind,
    askerTerm: lastsMs ? undefined : sessions.termUnder([asker], session!),
    until: earlier?.until ?? tx.now + (lastsMs ?? REQUEST_MS),
    state: "pending",
  };
  requests.put(tx, partsOf(request), request);
  if (!earlier) emitRequest(tx, "request-filed", request);

  const [thing, from, by] = [displayPath(name), actorLabel(holder), actorLabel(asker)];
  const task = session?.data.task ? ` (its task: ${quoted(session.data.task, 120)})` : "";
  const how = `with the MCP tool ${answeredBy.tool} or \`skein ${answeredBy.command.replace(/\bID\b/, requestId(request))}\``;
  const wants = overlap
    ? `has claimed ${overlap.work}, which overlaps your ${thing} in ${listSome(
        overlap.paths.map((path) => displayPath(path || ".")),
        3,
      )}`
    : `asks you to hand over ${thing}`;
  await retractAll(tx, request);
  await notify(
    tx,
    holder,
    `${by}${task} ${wants}.${note ? ` Its note: ${quoted(note)}.` : ""} ${overlap ? "Answer" : "Grant or decline"} ${how}.`,
    { topic, during: lifeOf(request) },
  );
  if (overlap) return request;
  // Nothing runs at the moment when a lease or a request lapses, so both outcomes are written now.
  await notify(tx, asker, `${from} no longer holds ${thing}, which you asked for.`, { topic, after: terms });
  await notify(tx, asker, `${from} has not answered your request for ${thing}, and it has lapsed.`, {
    topic,
    after: [{ until: request.until }],
    during: terms,
  });
  return request;
}

async function pruneRequests(tx: Transaction): Promise<Request[]> {
  const current = await currentRequests(tx);
  const kept = new Set(current.map(topicOf));
  for (const { parts, value } of await requests.list(tx))
    if (!kept.has(topicOf(value))) requests.delete(tx, parts);
  return current;
}

function checkCaps(current: readonly Request[], kind: string, name: string, asker: ActorId): void {
  const pending = current.filter(({ state }) => state === "pending");
  const problem =
    pending.filter((each) => each.asker === asker).length >= MOST_BY_AN_ASKER
      ? `you have ${MOST_BY_AN_ASKER} requests open already`
      : pending.filter((each) => each.kind === kind && each.name === name).length >= MOST_FOR_A_THING
        ? `${MOST_FOR_A_THING} requests for ${displayPath(name)} are open already`
        : current.length >= MOST_IN_ALL && `${MOST_IN_ALL} requests are open already`;
  if (problem)
    throw new SkeinError("limit", problem, { hint: "`skein status` lists them; wait, or withdraw one" });
}

export async function withdrawRequests(
  tx: Transaction,
  { kind }: Askable,
  name: string,
  asker: ActorId,
): Promise<Request[]> {
  const own = (await currentRequests(tx, [kind, name])).filter(
    (each) => each.asker === asker && each.state === "pending",
  );
  for (const request of own) await closeRequest(tx, request, "request-withdrawn");
  return own;
}

export async function closeRequest(
  tx: Transaction,
  request: Request,
  type?: RequestEvent["type"],
): Promise<void> {
  requests.delete(tx, partsOf(request));
  await retractAll(tx, request);
  if (type) emitRequest(tx, type, request);
}

async function retractAll(tx: Transaction, request: Request): Promise<void> {
  for (const actor of [request.holder, request.asker]) await retract(tx, actor, topicOf(request));
}

export function emitRequest(
  tx: Transaction,
  type: RequestEvent["type"],
  { kind, name, asker, holder }: Omit<RequestEvent, "type">,
): void {
  tx.emit<RequestEvent>({ type, kind, name, asker, holder });
}
