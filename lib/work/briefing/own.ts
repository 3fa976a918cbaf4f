import { holdsOf } from "../../coordination/holds.ts";
import { leasesInForce } from "../../coordination/leases/resources.ts";
import { sessions } from "../../coordination/sessions.ts";
import type { ActorId } from "../../operation/actor.ts";
import type { SharedContext } from "../../operation/shared.ts";
import type { Settings } from "../../store/settings.ts";
import type { StateReader } from "../../store/state/transaction.ts";
import { type Seen, workOf } from "../claims.ts";
import { type InboxRequest, requestsOf } from "../inbox/requests.ts";
import { seeAll, type Viewer, type WorkView } from "../views.ts";

const MOST_WORK = 20;

/** What an actor that has lost its memory needs to be told about itself. */
export interface Own {
  work: WorkView[];
  holds: string[];
  leases: string[];
  requests: InboxRequest[];
}

type Found = Pick<Own, "holds" | "leases"> & { work: Seen[] };

export async function ownOf(state: StateReader, settings: Settings, actor: ActorId): Promise<Found> {
  const parts = (await workOf(state, actor)).filter(({ member }) => member.role !== "fenced");
  const work = [...new Set(parts.map(({ work }) => work))].sort(
    (left, right) => right.lastEvent - left.lastEvent,
  );
  const held = (await sessions.inForce(state, [actor])) ? await holdsOf(state, actor) : [];
  return {
    work: await seeAll(state, settings, work.slice(0, MOST_WORK)),
    holds: [...new Set(held.map(({ data }) => data.path))],
    leases: (await leasesInForce(state)).flatMap(({ holder, name }) => (holder === actor ? name : [])),
  };
}

export async function viewOwn({ store, actor }: SharedContext, viewer: Viewer, own: Found): Promise<Own> {
  const requests = (await requestsOf(store, actor)).filter(({ state }) => state !== "declined");
  return { ...own, work: await viewer.all(own.work), requests };
}
