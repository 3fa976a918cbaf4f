import { isKind, toSkeinError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { displayPath, plainLine, plural } from "../base/text.ts";
import { MINUTE } from "../base/units.ts";
import { byPath, type KnownPull, pulls } from "../coordination/pull-requests.ts";
import { keepComment } from "../forge/comments.ts";
import { nameOfRequest } from "../forge/forge.ts";
import { KeySpace } from "../store/state/key-space.ts";
import { allOf, type ForgeConnection, type HubServices } from "./connections.ts";
import { type OpenProject, openProject } from "./forge-roles.ts";
import { PullCompany } from "./pull-company.ts";
import { bringForward, type Job, type Turn } from "./turns.ts";

const MARKER = "<!-- skein collisions -->";
const STATUS_NAME = "skein/collisions";
const MOST_FILES_SHOWN = 30;
const MOST_NAMED_FOR_A_FILE = 5;
/** GitHub takes 80 writes a minute from one token. */
const MOST_WRITES_A_TURN = 30;

/** By the forge's repository and the request's number: digests of what was last written there. */
const reported = new KeySpace<{ comment?: string; status?: string }>("pull-report");

interface SharedFile {
  path: string;
  others: KnownPull[];
  agents: number;
}

export function reportsJob(hub: HubServices, connection: ForgeConnection): Job {
  return {
    name: "reports",
    connection,
    everyMs: connection.pollMs,
    run: (turn) => report(hub, connection, turn),
  };
}

async function report(hub: HubServices, connection: ForgeConnection, turn: Turn): Promise<void> {
  const known = await turn.state.read((state) => allOf(state, pulls));
  const [changers, company] = [byPath(known), new PullCompany(turn.state)];
  let project: OpenProject | undefined;
  let writes = 0;
  for (const pull of known) {
    const key = [connection.projectId, pull.number];
    const earlier = await turn.state.read((state) => reported.get(state, key));
    if (pull.state === "merged" && earlier) await turn.transact(async (tx) => reported.delete(tx, key));
    if (pull.state !== "open" || pull.extent === "stale") continue;
    const files = await sharedFiles(pull, changers, company);
    const [body, description] = [commentOn(pull, files), summaryOf(pull, files)];
    const wanted = {
      comment:
        connection.comment && (files.length > 0 || earlier?.comment) ? digestOf(body) : earlier?.comment,
      status: connection.status && pull.head ? digestOf(pull.head + description) : earlier?.status,
    };
    for (const part of ["comment", "status"] as const) {
      if (wanted[part] === earlier?.[part]) continue;
      if (writes >= MOST_WRITES_A_TURN) return turn.transact((tx) => bringForward(tx, "reports", MINUTE));
      project ??= await openProject(hub, connection, turn.signal);
      try {
        if (part === "comment") await keepComment(project.forge, pull, body);
        else
          await project.forge.setStatus(pull, pull.head!, {
            name: STATUS_NAME,
            state: "success",
            description,
          });
      } catch (error) {
        if (isKind(error, "limit") || turn.signal.aborted) throw error;
        // A locked conversation must not hold up the other requests.
        turn.warn(toSkeinError(error));
        continue;
      }
      writes++;
      await turn.transact(async (tx) =>
        reported.put(tx, key, { ...(await reported.get(tx, key)), [part]: wanted[part] }),
      );
    }
  }
}

function digestOf(text: string): string {
  return sha256(Buffer.from(text)).toString("base64", 0, 12);
}

async function sharedFiles(
  pull: KnownPull,
  changers: ReadonlyMap<string, KnownPull[]>,
  company: PullCompany,
): Promise<SharedFile[]> {
  // Those for other branches, stacked ones among them, do not merge into the same thing.
  const isRival = ({ number, base }: KnownPull): boolean => number !== pull.number && base === pull.base;
  const files: SharedFile[] = [];
  for (const path of pull.paths.toSorted()) {
    const others = changers.get(path)!.filter(isRival);
    const agents = (await company.holdersOf(pull, path)).length;
    if (others.length + agents > 0) files.push({ path, others, agents });
  }
  return files;
}

function summaryOf({ extent }: KnownPull, files: readonly SharedFile[]): string {
  const summary =
    files.length === 0
      ? "No other work changes these files."
      : `Other work changes ${files.length} of these files too.`;
  return extent === "first" ? `${summary} There are too many to look at all of them.` : summary;
}

/** It may be public, so it holds only the request's own paths, numbers and counts: no member, task or title. */
function commentOn(pull: KnownPull, files: readonly SharedFile[]): string {
  const lines = files.slice(0, MOST_FILES_SHOWN).map(({ path, others, agents }) => {
    const rest = others.length - MOST_NAMED_FOR_A_FILE;
    const parties = [
      ...others.slice(0, MOST_NAMED_FOR_A_FILE).map(({ kind, number }) => nameOfRequest(kind, number)),
      ...(rest > 0 ? [`${rest} more`] : []),
      ...(agents > 0 ? [`${plural(agents, "agent")} at work`] : []),
    ];
    return `- ${codeSpan(plainLine(displayPath(path)))}: ${parties.join(", ")}`;
  });
  if (files.length > lines.length) lines.push(`- and ${plural(files.length - lines.length, "more file")}`);
  return [MARKER, "", `**Skein:** ${summaryOf(pull, files)}`, "", ...lines].join("\n");
}

/** Nothing in one is a mention, a link or markup. */
function codeSpan(text: string): string {
  const fence = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence} ${text} ${fence}`;
}
