import { displayPath, quoted } from "../../base/text.ts";
import { type RequestView, viewRequest } from "../../coordination/asking/request-operations.ts";
import { currentRequests, type Remark, type Request, requestId } from "../../coordination/asking/requests.ts";
import { type ActorId, actorLabel } from "../../operation/actor.ts";
import type { ObjectReader } from "../../store/objects/object-store.ts";
import type { Store } from "../../store/store.ts";
import { readWords } from "../../timeline/words.ts";
import { speaksFor } from "../claims.ts";
import { describePaths } from "../describe.ts";

export interface InboxRequest extends RequestView, Pick<Request, "overlap"> {
  id: string;
  reply?: { kind: keyof typeof REPLIES; note?: string | undefined } | undefined;
}

export async function viewInboxRequest(objects: ObjectReader, request: Request): Promise<InboxRequest> {
  const { overlap, reply } = request;
  const read = async (note: Remark | undefined): Promise<string | undefined> =>
    typeof note === "string" ? note : readWords(objects, note);
  return {
    id: requestId(request),
    ...viewRequest(request),
    note: await read(request.note),
    overlap,
    reply: reply && { kind: reply.kind, note: await read(reply.note) },
  };
}

/** Those from or to the actor; without one, everyone's. */
export async function requestsOf(
  { state, objects }: Store,
  actor: ActorId | undefined,
): Promise<InboxRequest[]> {
  const own = (await state.read((reader) => currentRequests(reader))).filter(
    ({ asker, holder }) => !actor || speaksFor(actor, asker) || speaksFor(actor, holder),
  );
  return Promise.all(own.map((request) => viewInboxRequest(objects, request)));
}

const REPLIES = { ack: "acknowledged", split: "a split is proposed", join: "joined" } as const;

export function describeRequest({
  id,
  name,
  asker,
  holder,
  note,
  state,
  overlap,
  reply,
}: InboxRequest): string {
  const [by, of, thing] = [actorLabel(asker), actorLabel(holder), displayPath(name)];
  const wish = overlap
    ? `${overlap.work} of ${by} overlaps ${thing} of ${of} in ${describePaths(overlap.paths)}`
    : `${by} asks ${of} for ${thing}`;
  const fate = state === "pending" && reply ? REPLIES[reply.kind] : state;
  const said = (text: string | undefined, who: string): string =>
    text ? `, ${quoted(text)} (by ${who})` : "";
  return `${id}: ${wish}${said(note, by)}; ${fate}${said(reply?.note, of)}`;
}
