import type { Link } from "../../../objects-format/cbor.ts";
import { SkeinError } from "../../base/errors.ts";
import { displayPath, quoted } from "../../base/text.ts";
import { answerRequests, replyToRequest } from "../../coordination/asking/answers.ts";
import { heldFiles } from "../../coordination/asking/held-files.ts";
import {
  closeRequest,
  currentRequests,
  fileRequest,
  isLasting,
  type Remark,
  type Request,
  requestId,
  tell,
} from "../../coordination/asking/requests.ts";
import { namedResources } from "../../coordination/leases/resources.ts";
import { type ActorId, actorLabel } from "../../operation/actor.ts";
import { sharedOperation } from "../../operation/shared.ts";
import type { Transaction } from "../../store/state/transaction.ts";
import type { Store } from "../../store/store.ts";
import { writeWords } from "../../timeline/words.ts";
import { speaksFor } from "../claims.ts";
import { describePaths } from "../describe.ts";
import { prepareName, WORK } from "../fields.ts";
import { findWork, nameOfWork } from "../items.ts";
import { addMember } from "../membership.ts";
import { cleanText } from "../notes.ts";
import { overlapsOf } from "../overlaps.ts";
import { claimedWork } from "./claimed-work.ts";
import { acknowledgeMessage, isMessageId } from "./messages.ts";
import { type InboxRequest, viewInboxRequest } from "./requests.ts";

const ANSWERS = ["ack", "split", "join", "hand-over", "decline", "withdraw", "resolve"] as const;
export type InboxAnswer = (typeof ANSWERS)[number];

const NOTE = { type: "string", short: "m", value: "TEXT", help: "one line for the other side" } as const;
const ASKABLES = [heldFiles, namedResources, claimedWork];

export const askForWork = sharedOperation({
  name: "inbox ask",
  summary: "Ask the lead of some work to hand it over",
  role: "contributor",
  input: { work: { ...WORK, required: true }, note: NOTE },
  prepare: prepareName,
  async decide({ store, actor: asker }, input): Promise<{ request: InboxRequest }> {
    const note = await storeNote(store, input.note);
    const request = await store.state.transact(async (tx) => {
      const name = nameOfWork((await findWork(tx, input.work)).id);
      const [tenure] = await claimedWork.tenuresOf(tx, name);
      if (!tenure || speaksFor(asker, tenure.holder))
        throw new SkeinError("not_found", `nobody else leads ${name}, so there is no need to ask`);
      return fileRequest(tx, claimedWork, { ...tenure, name, asker, note: note?.words });
    });
    return { request: await viewInboxRequest(store.objects, request) };
  },
});

async function storeNote(
  { objects }: Store,
  typed: string | undefined,
): Promise<{ text: string; words: Link } | undefined> {
  const text = typed && (await cleanText("message", typed));
  return text ? { text, words: (await objects.write((writer) => writeWords(writer, text)))! } : undefined;
}

export const answerInbox = sharedOperation({
  name: "inbox answer",
  summary: "Answer a request, or end one",
  role: "contributor",
  input: {
    id: { type: "string", positional: true, required: true, help: "a request or a message" },
    answer: {
      type: "choice",
      choices: ANSWERS,
      positional: true,
      required: true,
      help: "split needs a note",
    },
    note: NOTE,
  },
  async decide({ store, actor }, { id, answer, ...input }): Promise<{ id: string; answer: InboxAnswer }> {
    const note = await storeNote(store, input.note);
    if (answer === "split" && !note)
      throw new SkeinError("usage", "say in a note who should take which paths");
    if (isMessageId(id) && answer !== "ack")
      throw new SkeinError("usage", "a message can only be acknowledged");
    await store.state.transact(async (tx) => {
      if (isMessageId(id)) return acknowledgeMessage(tx, actor, id);
      const request = (await currentRequests(tx)).find((each) => requestId(each) === id);
      if (!request)
        throw new SkeinError("not_found", `no request ${quoted(id)} is open`, {
          hint: "`skein inbox` lists them",
        });
      checkParty(request, actor, answer);
      await act(tx, request, actor, answer, isLasting(request) ? note?.words : note?.text);
    });
    return { id, answer };
  },
});

function checkParty({ asker, holder }: Request, actor: ActorId, answer: InboxAnswer): void {
  const parties = answer === "resolve" ? [asker, holder] : answer === "withdraw" ? [asker] : [holder];
  if (!parties.some((party) => speaksFor(actor, party)))
    throw new SkeinError(
      "refused",
      `only ${parties.map(actorLabel).join(" or ")} can answer that request with ${answer}`,
    );
}

async function act(
  tx: Transaction,
  request: Request,
  actor: ActorId,
  answer: InboxAnswer,
  note: Remark | undefined,
): Promise<void> {
  const { kind, name, asker, holder } = request;
  if (answer === "withdraw") return closeRequest(tx, request, "request-withdrawn");
  if (answer === "resolve") return resolve(tx, request, actor);
  if (answer === "hand-over" || answer === "decline") {
    const askable = ASKABLES.find((each) => each.kind === kind)!;
    await answerRequests(tx, askable, { name, holder, to: asker, decline: answer === "decline", note });
    return;
  }
  if (answer === "join") {
    if (kind !== claimedWork.kind)
      throw new SkeinError("usage", `only work can be joined, and ${displayPath(name)} is a ${kind}`);
    await addMember(tx, await findWork(tx, name), asker, "helper");
  }
  await replyToRequest(tx, request, { kind: answer, note });
}

async function resolve(tx: Transaction, request: Request, actor: ActorId): Promise<void> {
  const { name, asker, holder, overlap, reply, state } = request;
  const ours = overlap && (await findWork(tx, overlap.work));
  const remaining = ours && !ours.outcome && (await overlapsOf(tx, ours)).find(({ work }) => work === name);
  if (remaining) {
    throw new SkeinError(
      "conflict",
      `${overlap.work} and ${name} still overlap in ${describePaths(remaining.paths)}`,
      {
        hint: "one of you narrows its paths with `skein work start ID PATH...`, or joins the other",
      },
    );
  }
  if (!overlap && state === "pending" && (reply?.kind ?? "ack") === "ack")
    throw new SkeinError("conflict", `${actorLabel(holder)} has not answered that request yet`);
  await closeRequest(tx, request, "request-resolved");
  await tell(
    tx,
    isLasting(request),
    speaksFor(actor, asker) ? holder : asker,
    `${actorLabel(actor)} has resolved the request about ${displayPath(name)}.`,
  );
}
