import { isKind } from "../base/errors.ts";
import { isSafePath } from "../base/paths.ts";
import { plainLine } from "../base/text.ts";
import { DAY } from "../base/units.ts";
import { notify } from "../coordination/notices.ts";
import { dropPull, type KnownPull, pulls, savePull } from "../coordination/pull-requests.ts";
import { unlessNotFound } from "../forge/api.ts";
import type { Forge, PullRequest } from "../forge/forge.ts";
import type { Transaction } from "../store/state/transaction.ts";
import { allOf, type ForgeConnection, type HubServices } from "./connections.ts";
import { openProject } from "./forge-roles.ts";
import { PullCompany } from "./pull-company.ts";
import { bringForward, type Job, type Turn } from "./turns.ts";

const MOST_OPEN = 300;
const MOST_FILES = 300;
const MOST_MERGED = 100;
/** It becomes part of a key. */
const LONGEST_PATH_BYTES = 2000;
/** Older merges are not news, and what the forge has not confirmed for this long is forgotten. */
const MEMORY_MS = DAY;
const READING_KEY = "live/pulls-read";

interface Reading {
  /** The repository on the forge. */
  source: string;
  at: number;
}

export function pullsJob(hub: HubServices, connection: ForgeConnection): Job {
  return {
    name: "pulls",
    connection,
    everyMs: connection.pollMs,
    async run(turn) {
      const source = `${connection.apiUrl} ${connection.projectId}`;
      await turn.transact(async (tx) => {
        const last = await tx.get<Reading>(READING_KEY);
        if (last?.source === source && last.at > tx.now - MEMORY_MS) return;
        await forgetPulls(tx);
        tx.put(READING_KEY, { source, at: tx.now } satisfies Reading);
      });
      await readPulls((await openProject(hub, connection, turn.signal)).forge, connection, turn);
      await turn.transact(async (tx) => {
        tx.put(READING_KEY, { source, at: tx.now } satisfies Reading);
        await bringForward(tx, "reports");
      });
    },
  };
}

export async function forgetPulls(tx: Transaction): Promise<void> {
  for (const pull of await allOf(tx, pulls)) dropPull(tx, pull);
}

async function readPulls(forge: Forge, { since }: ForgeConnection, turn: Turn): Promise<void> {
  const [all, now] = await turn.state.read(async (state) => [await allOf(state, pulls), state.now] as const);
  const known = new Map(all.map((pull) => [pull.number, pull]));
  const open = await forge.latestPullRequests("open", MOST_OPEN);
  const ended = await forge.latestPullRequests("merged", MOST_MERGED);
  // One may have been opened and merged since the last turn.
  const isNews = ({ number, mergedAt = 0 }: PullRequest): boolean =>
    known.has(number) || mergedAt > Math.max(since, now - MEMORY_MS);
  const read = new Map<number, PullRequest>();
  for (const request of [...open, ...ended.filter(isNews)])
    if (!isOlder(request, read.get(request.number))) read.set(request.number, request);

  for (const pull of all.filter(({ number }) => !read.has(number))) {
    const request =
      pull.state === "open" ? await forge.pullRequest(pull.number).catch(unlessNotFound) : undefined;
    // One that is still open slipped between two pages, unless the list was full.
    if (request && (request.state !== "open" || open.length < MOST_OPEN)) read.set(pull.number, request);
    else if (pull.state === "open" || pull.recordedAt < now - 2 * MEMORY_MS)
      await turn.transact(async (tx) => dropPull(tx, pull));
  }

  for (const request of read.values()) {
    const earlier = known.get(request.number);
    if (isOlder(request, earlier) || isSame(request, earlier)) continue;
    const files = await filesOf(forge, request, earlier);
    const pull = {
      ...request,
      ...files,
      title: plainLine(request.title),
      kind: forge.address.kind,
      recordedAt: now,
    };
    const notices = pull.state === "merged" ? await new PullCompany(turn.state).mergeNotices(pull) : [];
    await turn.transact(async (tx) => {
      await savePull(tx, pull);
      for (const [actor, text] of notices) await notify(tx, actor, text);
    });
  }
}

/** A forge's replicas lag, so a later answer can be the older one. */
function isOlder(request: PullRequest, other: PullRequest | undefined): boolean {
  return other !== undefined && (other.state === "merged" || request.updatedAt < other.updatedAt);
}

function isSame(request: PullRequest, known: KnownPull | undefined): boolean {
  const fields = ["state", "updatedAt", "head", "base"] as const;
  return known?.extent !== "stale" && fields.every((field) => known?.[field] === request[field]);
}

async function filesOf(
  forge: Forge,
  { number, state }: PullRequest,
  earlier: KnownPull | undefined,
): Promise<Pick<KnownPull, "paths" | "extent">> {
  if (state === "closed") return { paths: [], extent: "whole" };
  try {
    const files = await forge.changedFiles(number, MOST_FILES + 1);
    const paths = files
      .slice(0, MOST_FILES)
      .flat()
      .filter((path) => isSafePath(path) && Buffer.byteLength(path) <= LONGEST_PATH_BYTES);
    return { paths: [...new Set(paths)], extent: files.length > MOST_FILES ? "first" : "whole" };
  } catch (error) {
    // A diff that the forge cannot make must not hold up the other requests.
    const status = isKind(error, "io", "not_found") ? Number(error.details?.httpStatus) : 0;
    if (!(status >= 404)) throw error;
    return { paths: earlier?.paths ?? [], extent: "stale" };
  }
}
