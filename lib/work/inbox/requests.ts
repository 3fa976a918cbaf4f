import { displayPath, quoted } from "../../base/text.ts";
import { type RequestView, viewRequest } from "../../coordination/asking/request-operations.ts";
import { currentRequests, type Request, requestId } from "../../coordination/asking/requests.ts";
import { type ActorId, actorLabel } from "../../operation/actor.ts";
import type { StateReader } from "../../store/state/transaction.ts";
import { speaksFor } from "../claims.ts";
import { describePaths } from "../describe.ts";

export interface InboxRequest extends RequestView, Pick<Request, "overlap" | "reply"> {
  id: string;
}

export function viewInboxRequest(request: Request): InboxRequest {
  return { id: requestId(request), ...viewRequest(request), overlap: request.overlap, reply: request.reply };
}

/** Those from or to the actor; without one, everyone's. */
export async function requestsOf(state: StateReader, actor: ActorId | undefined): Promise<InboxRequest[]> {
  return (await currentRequests(state))
    .filter(({ asker, holder }) => !actor || speaksFor(actor, asker) || speaksFor(actor, holder))
    .map(viewInboxRequest);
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
