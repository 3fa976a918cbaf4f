// What a holder can do with a request.
import { SkeinError } from "../../base/errors.ts";
import { displayPath, listSome, quoted } from "../../base/text.ts";
import { type ActorId, actorLabel, answersTo } from "../../operation/actor.ts";
import { allInForce } from "../../store/lease.ts";
import type { StateReader, Transaction } from "../../store/state/transaction.ts";
import { sessions } from "../sessions.ts";
import {
  type Askable,
  closeRequest,
  currentRequests,
  emitRequest,
  isLasting,
  type Remark,
  type Request,
  requestId,
  saveRequest,
  tell,
  untell,
} from "./requests.ts";

export interface Answer {
  name: string;
  holder: ActorId;
  /** As typed. By default, whoever asked first, or in declining, all who asked. */
  to: string | undefined;
  decline: boolean;
  note: Remark | undefined;
}

/** Hands a thing over, asked for or not, or declines to. Returns whom that answered. */
export async function answerRequests(tx: Transaction, askable: Askable, answer: Answer): Promise<ActorId[]> {
  const { name, holder, to, decline, note } = answer;
  const thing = displayPath(name);
  if (!(await askable.tenuresOf(tx, name)).some((each) => each.holder === holder))
    throw new SkeinError("not_found", `you do not hold ${thing}`, { hint: "`skein status` shows who does" });
  const asked = (await currentRequests(tx, [askable.kind, name]))
    .filter((each) => each.holder === holder)
    .sort((left, right) => left.until - right.until);
  const isAsker = asked.some(({ asker }) => asker === to);
  const named = to === undefined || isAsker ? to : await activeActor(tx, to, holder);
  const waiting = asked.filter(({ state, asker }) => (named ? asker === named : state === "pending"));
  if (waiting.length === 0 && (decline || !named)) {
    throw new SkeinError("not_found", `no request for ${thing} is open`, {
      hint: decline ? undefined : "to hand it over unasked, name the agent that it goes to",
    });
  }

  const lasts = askable.lastsMs !== undefined;
  if (decline) {
    for (const request of waiting.filter(({ state }) => state === "pending")) {
      await closeRequest(tx, request, "request-declined");
      saveRequest(tx, { ...request, state: "declined" });
      const what = request.overlap ? "to give up any of" : "to hand over";
      await tell(tx, lasts, request.asker, `${actorLabel(holder)} declined ${what} ${thing}.`, note);
    }
    return waiting.map(({ asker }) => asker);
  }

  const recipient = named ?? waiting[0]!.asker;
  await askable.transfer(tx, name, holder, recipient);
  for (const request of asked) {
    await closeRequest(tx, request);
    if (request.asker === recipient || request.state === "declined") continue;
    const text = `${actorLabel(holder)} handed ${thing} to ${actorLabel(recipient)}; ask again if you still need it.`;
    await tell(tx, lasts, request.asker, text);
  }
  emitRequest(tx, "request-granted", { kind: askable.kind, name, holder, asker: recipient });
  await tell(
    tx,
    lasts,
    recipient,
    `${actorLabel(holder)} handed ${thing} over to you. ${askable.onceGranted}`,
    note,
  );
  return [recipient];
}

export async function activeActor(state: StateReader, name: string, self: ActorId): Promise<ActorId> {
  const active: ActorId[] = [];
  for (const { value } of await sessions.list(state)) {
    if (value.holder !== self && answersTo(value.holder, name) && (await allInForce(state, [value.term])))
      active.push(value.holder);
  }
  const exact = active.find((actor) => actor === name || actorLabel(actor) === name);
  if (exact ?? active.length === 1) return exact ?? active[0]!;
  const hint = "`skein status` lists the active agents";
  throw active.length === 0
    ? new SkeinError("not_found", `no other active agent is called ${quoted(name)}`, { hint })
    : new SkeinError("ambiguous", `${quoted(name)} could be ${listSome(active.map(actorLabel))}`, { hint });
}

/** Answers without parting with the thing. The request stays open. */
export async function replyToRequest(
  tx: Transaction,
  request: Request,
  reply: NonNullable<Request["reply"]>,
): Promise<void> {
  const { name, asker, holder, state } = request;
  if (state === "declined")
    throw new SkeinError("conflict", `request ${requestId(request)} has been declined`);
  // Acknowledging says only that it arrived, and takes back no proposal.
  if (reply.kind === "ack" && request.reply) return;
  saveRequest(tx, { ...request, reply });
  emitRequest(tx, "request-replied", request);
  await untell(tx, request, holder);
  const deed = {
    ack: "has seen your request about",
    split: "proposes to split",
    join: "has made you a helper in",
  }[reply.kind];
  await tell(
    tx,
    isLasting(request),
    asker,
    `${actorLabel(holder)} ${deed} ${displayPath(name)} (${requestId(request)}).`,
    reply.note,
  );
}
