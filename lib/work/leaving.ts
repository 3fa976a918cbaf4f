// A session's end pauses its work and never completes it. The claim stays, and is stale.
import { hasEnded } from "../base/processes.ts";
import { sessions } from "../coordination/sessions.ts";
import { presenceInTeam } from "../coordination/team/reach.ts";
import { sessionOf } from "../operation/actor.ts";
import type { OperationContext } from "../operation/operation.ts";
import { sharedOperation } from "../operation/shared.ts";
import type { StateReader } from "../store/state/transaction.ts";
import { claims, workLedBy } from "./claims.ts";
import { recordEvent } from "./events.ts";
import { FOUND_FILES, linkFiles, withFiles } from "./files/found.ts";
import { leadOf, nameOfWork, type Work } from "./items.ts";

export const markPresence = sharedOperation({
  name: "work presence",
  summary: "Pause your work as your session ends, or resume it as that comes back",
  role: "contributor",
  input: {
    session: {
      type: "choice",
      choices: ["ended", "lost", "back"],
      required: true,
      help: "what became of it",
    },
    place: FOUND_FILES,
  },
  async decide({ store: { state, objects }, actor }, { session, place }): Promise<{ changed: string[] }> {
    const isBack = session === "back";
    const affected = async (reader: StateReader): Promise<Work[]> =>
      (await workLedBy(reader, actor)).filter(
        (work) =>
          [leadOf(work), sessionOf(leadOf(work)!)].includes(actor) &&
          work.paused === (isBack ? "ended" : undefined),
      );
    if ((await state.read(affected)).length === 0) return { changed: [] };
    const found = await linkFiles(objects, place);
    return state.transact(async (tx) => {
      const all = await affected(tx);
      const files = all.length === 1 ? found : undefined;
      for (const work of all) {
        const claim = (await claims.get(tx, [work.id]))!;
        if (isBack) claims.put(tx, [work.id], { ...claim, data: { reported: tx.now } });
        const filed = withFiles(work, files, actor);
        const isRecorded = !isBack && files && filed.files === files ? (true as const) : undefined;
        const stints = filed.stints.map((stint) =>
          stint.actor === leadOf(work) ? { ...stint, isRecorded } : stint,
        );
        await recordEvent(
          tx,
          { ...filed, stints, paused: isBack ? undefined : "ended" },
          { kind: isBack ? "resume" : "pause", actor, files },
        );
      }
      return { changed: all.map(({ id }) => nameOfWork(id)) };
    });
  },
});

/** A client that was killed ran no last hook. If it led work, this does what that hook would have. */
export async function pauseLostLeads(context: OperationContext): Promise<void> {
  const verdicts = new Map<string, boolean>();
  for (const { value } of await context.store.state.read((state) => sessions.list(state))) {
    const { process, space } = value.data.client ?? {};
    const actor = value.holder;
    if (!process || space === undefined || actor === sessionOf(context.actor) || actor !== sessionOf(actor))
      continue;
    if (!verdicts.has(process + space)) verdicts.set(process + space, hasEnded(process, space));
    if (!verdicts.get(process + space)) continue;
    const lost = { ...context, actor };
    const { changed } = await markPresence.run(lost, { session: "lost", place: undefined });
    if (changed.length === 0) continue;
    const { finishSession } = await import("../coordination/lifecycle.ts");
    await finishSession(context.store, await presenceInTeam(lost));
  }
}
