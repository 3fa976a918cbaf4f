import type { ObjectId } from "../../../objects-format/object.ts";
import { readIfPresent } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { plainLine } from "../../base/text.ts";
import { sessions } from "../../coordination/sessions.ts";
import { type ActorId, sessionOf } from "../../operation/actor.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { sharedOperation } from "../../operation/shared.ts";
import { workspaceOf } from "../../source/workspace-state.ts";
import { hasHub, type LocalStore } from "../../store/store.ts";
import { newestEntry } from "../../timeline/entries.ts";
import { openTurns } from "../../timeline/open-turns.ts";
import { chosenWork } from "../claims.ts";
import { OWN_WORK } from "../fields.ts";
import { leadOf, nameOfWork, type Place, type Work } from "../items.ts";

const LOCAL_NAME_LENGTH = 24;

/** A revision that is to stay on this machine. A whole id in a request would send its files to the hub. */
export function localName(revision: ObjectId): string {
  return revision.slice(0, LOCAL_NAME_LENGTH);
}

export function isLocalName(origin: string): boolean {
  return origin.length === LOCAL_NAME_LENGTH;
}

/** Where the caller is now. An agent's edits count from the start of its turn, since it may claim late. */
export async function placeOf({ store, checkout, actor }: OperationContext): Promise<Place> {
  const { id, git } = checkout;
  const workspace = await workspaceOf(store, checkout);
  const [session, turn, newest] = await store.state.read(async (state) => [
    await sessions.get(state, [actor]),
    await openTurns.get(state, [sessionOf(actor), id]),
    git || workspace ? undefined : await newestEntry(state, id),
  ]);
  const head = git && readIfPresent(`${git.gitDirectory}/HEAD`)?.toString();
  const branch = /^ref: refs\/heads\/([^.].*)/.exec(head ?? "")?.[1] ?? workspace?.branch;
  const revision = workspace ? workspace.base?.id : (turn?.start?.revision.id ?? newest?.[1].revision);
  const commit = git?.head();
  return {
    machine: hasHub(store) ? machineOf(store) : undefined,
    checkout: id,
    branch: branch && plainLine(branch, 120),
    origin: git ? commit : revision && localName(revision),
    head: commit,
    time: turn?.start?.time ?? Date.now(),
    isWatched: session?.data.client?.hasHooks,
  };
}

function machineOf({ directory }: LocalStore): string {
  const host = process.getBuiltinModule("node:os").hostname();
  return sha256(Buffer.from(`${host} ${directory}`)).toString("hex", 0, LOCAL_NAME_LENGTH / 2);
}

export interface WorkPlaces {
  id: string;
  lead: ActorId | undefined;
  /** The caller, whom a hub may know by another name than this machine does. */
  you: ActorId;
  isPaused: boolean;
  paths: Work["paths"];
  /** Oldest first. */
  places: Place[];
}

export const workPlaces = sharedOperation({
  name: "work places",
  summary: "Say where work has been done since its last checkpoint",
  role: "reader",
  input: { work: OWN_WORK },
  decide: ({ store, actor }, input): Promise<WorkPlaces> =>
    store.state.read(async (state) => {
      const work = await chosenWork(state, actor, input.work);
      const places = [work.files ?? [], work.stints].flat();
      return {
        id: nameOfWork(work.id),
        lead: leadOf(work),
        you: actor,
        isPaused: work.paused !== undefined,
        paths: work.paths,
        places: places.map(({ machine, checkout, branch, origin, time }) => ({
          machine,
          checkout,
          branch,
          origin,
          time,
        })),
      };
    }),
});
