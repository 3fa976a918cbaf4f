// Claimed work as a thing that can be asked for.
import { isKind } from "../../base/errors.ts";
import { DAY } from "../../base/units.ts";
import { type Askable, fileRequest } from "../../coordination/asking/requests.ts";
import type { ActorId } from "../../operation/actor.ts";
import type { Transaction } from "../../store/state/transaction.ts";
import { claims, releaseIfIdle, takeClaim } from "../claims.ts";
import { recordEvent } from "../events.ts";
import { findWork, leadOf, nameOfWork, type Place, type Work } from "../items.ts";
import type { Overlap } from "../overlaps.ts";

const MOST_ASKED_AT_ONCE = 3;
const MOST_PATHS_NAMED = 8;

export const claimedWork: Askable = {
  kind: "work",
  answeredBy: { command: "inbox answer ID ack|split|join|hand-over|decline", tool: "inbox_answer" },
  onceGranted: "`skein work takeover` with its id brings you its files.",
  lastsMs: DAY,

  async tenuresOf(state, name) {
    const { id } = await findWork(state, name);
    const claim = await claims.inForce(state, [id]);
    return claim ? [{ holder: claim.holder, terms: [claims.termUnder([id], claim)] }] : [];
  },

  async transfer(tx, name, _from, to) {
    await passWork(tx, await findWork(tx, name), to, undefined);
  },
};

/** Fences the lead, and frees the files that it held, since its successor is about to edit them. */
export async function passWork(
  tx: Transaction,
  work: Work,
  to: ActorId,
  place: Place | undefined,
): Promise<Work> {
  const from = leadOf(work)!;
  const passed = await recordEvent(tx, await takeClaim(tx, work, to, place), {
    kind: "takeover",
    actor: to,
    from,
  });
  await releaseIfIdle(tx, from);
  return passed;
}

/** Asks the other leads how to share the paths. An overlap refuses nothing: the edit hooks judge real conflicts. */
export async function raiseOverlaps(
  tx: Transaction,
  work: Work,
  overlaps: readonly Overlap[],
): Promise<void> {
  for (const { work: name, paths } of overlaps.slice(0, MOST_ASKED_AT_ONCE)) {
    const overlap = { work: nameOfWork(work.id), paths: paths.slice(0, MOST_PATHS_NAMED) };
    for (const { holder, terms: theirs } of await claimedWork.tenuresOf(tx, name)) {
      // It ends with either claim.
      const terms = [...theirs, claims.termUnder([work.id], (await claims.get(tx, [work.id]))!)];
      await fileRequest(tx, claimedWork, { holder, terms, name, asker: leadOf(work)!, overlap }).catch(
        (error) => {
          if (!isKind(error, "limit")) throw error;
        },
      );
    }
  }
}
