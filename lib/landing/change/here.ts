// Which change a checkout is working on. This is the machine's own knowledge, and no hub's.
import type { ObjectId } from "../../../objects-format/object.ts";
import type { OperationContext } from "../../operation/operation.ts";
import type { Checkout } from "../../source/checkout.ts";
import type { GitId } from "../../source/git-checkout.ts";
import { KeySpace } from "../../store/state/key-space.ts";
import type { Store } from "../../store/store.ts";

/** A checkout's id, its Git branch, since switching changes every file, and the hub that numbers the changes. */
type Place = [checkout: string, branch: string, hub: string];

/** What a change last took from its checkout. */
export interface Taken {
  /** The files as they were scanned, and the work that was made of them. */
  tree: ObjectId;
  revision: ObjectId;
  /** The commit of a topic branch, if the work was just its files. */
  commit?: GitId | undefined;
  /** The workspace's, if the revision was made for the change. */
  generation?: number | undefined;
}

export interface Working {
  change: string;
  /** The operation id of the call that started it. */
  startedBy?: string | undefined;
  taken?: Taken | undefined;
}

const changesByPlace = new KeySpace<Working>("change-here");
const placesByChange = new KeySpace<Place>("change-place");
/** By checkout and hub. */
const lastPlaces = new KeySpace<Place>("change-last-place");
/** By commit and hub. */
export const changesByCommit = new KeySpace<{ change: string; revision: ObjectId }>("change-commit");

function placeOf({ settings }: Store, { id, git }: Checkout): Place {
  const branch = git?.attempt(["symbolic-ref", "--quiet", "HEAD"]).stdout.toString().trim() ?? "";
  return [id, branch, settings.get("hub.identity")];
}

export function workingHere({ store, checkout }: OperationContext): Promise<Working | undefined> {
  const place = placeOf(store, checkout);
  return store.state.read((state) => changesByPlace.get(state, place));
}

export async function changeHere(context: OperationContext): Promise<string | undefined> {
  return (await workingHere(context))?.change;
}

/** The change that last came to this checkout, on whichever branch, unless it has left. */
export function lastChangeOf({ store, checkout }: OperationContext): Promise<string | undefined> {
  const hub = store.settings.get("hub.identity");
  return store.state.read(async (state) => {
    const place = await lastPlaces.get(state, [checkout.id, hub]);
    return place && (await changesByPlace.get(state, place))?.change;
  });
}

/** The `prepare` of an operation whose change may go unnamed. */
export async function fillChange(
  context: OperationContext,
  { change }: { change: string | undefined },
): Promise<{ change: string | undefined }> {
  return { change: change ?? (await changeHere(context)) };
}

/** A change is worked on in one place, so that a checkout which it has left cannot overwrite it. */
export async function workHere(store: Store, checkout: Checkout, working: Working): Promise<void> {
  const place = placeOf(store, checkout);
  const { change, taken } = working;
  await store.state.transact(async (tx) => {
    const current = await changesByPlace.get(tx, place);
    if (taken?.commit)
      changesByCommit.put(tx, [taken.commit, place[2]], { change, revision: taken.revision });
    if (current?.change === change) {
      if (taken) changesByPlace.put(tx, place, { ...current, taken });
      return;
    }
    const former = await placesByChange.get(tx, [change, place[2]]);
    if (former && (await changesByPlace.get(tx, former))?.change === change)
      changesByPlace.delete(tx, former);
    changesByPlace.put(tx, place, working);
    lastPlaces.put(tx, [place[0], place[2]], place);
    placesByChange.put(tx, [change, place[2]], place);
  });
}
