// Leases on anything that has a name: a port, a database, a migration number.
import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import { DAY } from "../../base/units.ts";
import { type ActorId, actorLabel } from "../../operation/actor.ts";
import { isInForce, type Lease, LeaseSpace, type Term } from "../../store/lease.ts";
import type { StateReader, Transaction } from "../../store/state/transaction.ts";
import { type Askable, withdrawRequests } from "../asking/requests.ts";
import { sessions } from "../sessions.ts";

const NAME = /^\w[\w.:/@+=-]{0,127}$/;
const MOST_LEASES = 1000;
const LONGEST_TERM_MS = 365 * DAY;

export interface Resource {
  /** Redacted and bounded. */
  note?: string | undefined;
  /** It is held for a running command, and excludes even its holder's other commands. */
  isRunning: boolean;
}

export interface LeaseView extends Pick<Resource, "note"> {
  name: string;
  holder: ActorId;
  fence: number;
  since: string;
  /** Absent if it lasts as long as its holder's session. */
  until?: string | undefined;
  running: boolean;
}

/** By name. */
export const resources = new LeaseSpace<Resource>("live/resource");

export function checkName(name: string): string {
  if (NAME.test(name)) return name;
  throw new SkeinError("usage", `${quoted(name)} is not a name for a lease`, {
    hint: "use up to 128 ASCII letters, digits and _ . : / @ + = -, starting with a letter or digit",
  });
}

export function checkTerm(ttlMs: number): number {
  if (ttlMs > 0 && ttlMs <= LONGEST_TERM_MS) return ttlMs;
  throw new SkeinError("usage", "a lease lasts longer than no time, and at most 365d");
}

export function viewLease(name: string, { holder, fence, since, term, data }: Lease<Resource>): LeaseView {
  const until = "until" in term ? new Date(term.until).toISOString() : undefined;
  const { note, isRunning: running } = data;
  return { name, holder, fence, since: new Date(since).toISOString(), until, note, running };
}

export async function leasesInForce(state: StateReader): Promise<LeaseView[]> {
  const views: LeaseView[] = [];
  for (const { parts, value } of await resources.list(state))
    if (await isInForce(state, value)) views.push(viewLease(parts[0]!, value));
  return views;
}

export function heldError(name: string, lease: Lease<Resource>): SkeinError {
  const { holder, fence, data } = lease;
  const why = `${data.isRunning ? " for a running command" : ""}${data.note ? ` (its note: ${quoted(data.note)})` : ""}`;
  return new SkeinError("held", `${name} is held by ${actorLabel(holder)}${why}`, {
    hint: `wait for it with --wait 10m, or ask for it with \`skein lease ask ${name}\``,
    details: { holder, fence },
  });
}

export function isInTheWay(lease: Lease<Resource>, actor: ActorId): boolean {
  return lease.holder !== actor || lease.data.isRunning;
}

export async function takeResource(
  tx: Transaction,
  name: string,
  claim: { holder: ActorId; term: Term; data: Resource },
): Promise<Lease<Resource>> {
  const { holder, term, data } = claim;
  if ("ttlMs" in term) checkTerm(term.ttlMs);
  const current = await resources.inForce(tx, [checkName(name)]);
  if (current && isInTheWay(current, holder)) throw heldError(name, current);
  if (!(await resources.get(tx, [name]))) await makeRoom(tx);
  await withdrawRequests(tx, namedResources, name, holder);
  return resources.acquire(tx, [name], {
    ...claim,
    data: { ...data, note: data.note ?? current?.data.note },
  });
}

async function makeRoom(tx: Transaction): Promise<void> {
  let held = 0;
  for (const { parts, value } of await resources.list(tx)) {
    if (await isInForce(tx, value)) held++;
    else resources.delete(tx, parts);
  }
  if (held >= MOST_LEASES)
    throw new SkeinError("limit", `${MOST_LEASES} leases are held already`, {
      hint: "see `skein lease list`",
    });
}

export const namedResources: Askable = {
  kind: "lease",
  answeredBy: { command: "lease hand-over NAME [--decline]", tool: "lease_hand_over" },
  onceGranted: "The lease is yours until you release it or your session ends.",

  async tenuresOf(state, name) {
    const lease = await resources.inForce(state, [checkName(name)]);
    return lease ? [{ holder: lease.holder, terms: [resources.termUnder([name], lease)] }] : [];
  },

  async transfer(tx, name, _from, to) {
    if ((await resources.get(tx, [name]))!.data.isRunning) {
      throw new SkeinError("held", `${name} is held for a running command`, {
        hint: "it is released when that command ends, and those who asked are told",
      });
    }
    const term = sessions.termUnder([to], (await sessions.get(tx, [to]))!);
    await resources.acquire(tx, [name], { holder: to, term, data: { isRunning: false }, takeover: true });
  },
};
