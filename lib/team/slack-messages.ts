import { SkeinError, toSkeinError } from "../base/errors.ts";
import { displayPath, plural, quoted } from "../base/text.ts";
import { DAY, SECOND } from "../base/units.ts";
import type { RequestEvent } from "../coordination/asking/requests.ts";
import type { CollisionEvent } from "../coordination/findings.ts";
import { sessions } from "../coordination/sessions.ts";
import type { SimilarTaskEvent } from "../coordination/similar-tasks.ts";
import { Slack } from "../forge/slack.ts";
import { type ActorId, actorLabel, isPerson, sessionOf } from "../operation/actor.ts";
import type { JournalEvent, State } from "../store/state/state.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";
import { accessOf, type HubServices, type SlackConnection } from "./connections.ts";
import { sessionOwners } from "./roster.ts";
import { backoff, type Job, type Turn } from "./turns.ts";

const CURSORS_KEY = "slack-cursors";
const PAGE_EVENTS = 5000;
const MOST_LINES = 20;
const MOST_ATTEMPTS = 8;
const OLDEST_NEWS_MS = DAY;

type NewsEvent = JournalEvent<CollisionEvent | RequestEvent | SimilarTaskEvent>;

/** Each channel and person has one, so that one that fails holds up no other. */
interface Cursor {
  /** A channel's or a user's id. */
  to: string;
  after: number;
  attempts: number;
  notBefore: number;
}

interface News {
  text: string;
  /** The members whom it concerns. */
  members: (string | undefined)[];
}

export function forgetSlackCursors(tx: Transaction): void {
  tx.delete(CURSORS_KEY);
}

/** A turn sends each recipient at most one message, which keeps to Slack's one a second. */
export function slackJob(hub: HubServices, connection: SlackConnection): Job {
  return {
    name: "slack",
    connection,
    everyMs: SECOND,
    async isIdle({ state }) {
      const last = await state.cursor();
      const isWaiting = (cursor: Cursor, now: number): boolean =>
        cursor.after >= last || cursor.notBefore > now;
      return state.read(async (reader) =>
        (await cursorsOf(reader, connection)).every((each) => isWaiting(each, reader.now)),
      );
    },
    run: (turn) => sendNews(hub, connection, turn),
  };
}

async function cursorsOf(
  state: StateReader,
  { channel, members, after }: SlackConnection,
): Promise<Cursor[]> {
  const stored = (await state.get<Cursor[]>(CURSORS_KEY)) ?? [];
  const recipients = new Set(members.map(({ slackId }) => slackId).concat(channel ?? []));
  return [...recipients].map(
    (to) => stored.find((each) => each.to === to) ?? { to, after, attempts: 0, notBefore: 0 },
  );
}

async function sendNews(hub: HubServices, connection: SlackConnection, turn: Turn): Promise<void> {
  const { repository, apiUrl, channel, members } = connection;
  const slack = new Slack(apiUrl, await accessOf(hub, "slack", connection, turn.signal));
  const [cursors, now] = await turn.state.read(
    async (reader) => [await cursorsOf(reader, connection), reader.now] as const,
  );
  const save = (): Promise<void> => turn.transact(async (tx) => tx.put(CURSORS_KEY, cursors));
  const pages = new Map<number, Page>();

  for (const [index, cursor] of cursors.entries()) {
    const { to, after, notBefore } = cursor;
    if (notBefore > now) continue;
    if (!pages.has(after)) pages.set(after, await readNews(turn.state, after));
    const concerns = (news: News): boolean =>
      to === channel || members.some(({ name, slackId }) => slackId === to && news.members.includes(name));
    const { lines, end } = nextLines(pages.get(after)!, concerns);
    cursors[index] = { to, after: end, attempts: 0, notBefore: 0 };
    if (lines.length === 0) continue;
    try {
      await slack.post(
        to,
        `Skein: ${plural(lines.length, "collision")} in ${repository}`,
        lines.map((line) => `${repository}: ${line}`),
      );
    } catch (thrown) {
      const error = toSkeinError(thrown);
      // A rate limit pauses the whole job, and costs no attempt.
      if (error.kind === "limit" || turn.signal.aborted) throw error;
      const attempts = cursor.attempts + 1;
      const isGivenUp = error.kind === "refused" || attempts === MOST_ATTEMPTS;
      if (!isGivenUp) cursors[index] = { to, after, attempts, notBefore: now + backoff(attempts, error) };
      const fate = isGivenUp ? "was dropped" : "will be sent again";
      turn.warn(new SkeinError("io", `a message to ${to} ${fate}: ${error.message}`));
    }
    await save();
  }
  await save();
}

interface Page {
  news: (News & { cursor: number })[];
  end: number;
}

function nextLines(page: Page, concerns: (news: News) => boolean): { lines: string[]; end: number } {
  const lines = new Set<string>();
  for (const news of page.news)
    if (concerns(news) && lines.add(news.text).size === MOST_LINES)
      return { lines: [...lines], end: news.cursor };
  return { lines: [...lines], end: page.end };
}

async function readNews(state: State, after: number): Promise<Page> {
  const last = await state.cursor();
  const events = (await state.events(after, PAGE_EVENTS)).events as NewsEvent[];
  return state.read(async (reader) => {
    const page: Page = { news: [], end: events.at(-1)?.cursor ?? last };
    for (const event of events) {
      const news = event.time > reader.now - OLDEST_NEWS_MS ? await describe(reader, event) : undefined;
      if (news) page.news.push({ ...news, cursor: event.cursor });
    }
    return page;
  });
}

async function describe(state: StateReader, event: NewsEvent): Promise<News | undefined> {
  if (event.type === "edit-repeated") {
    const [actor, holder] = [await partyOf(state, event.actor), await partyOf(state, event.holder)];
    const text = `${actor.name} was warned, and edited ${displayPath(event.path)} anyway, where ${holder.name} is at work.`;
    return { text, members: [holder.member] };
  }
  if (event.type === "request-declined") {
    const [asker, holder] = [await partyOf(state, event.asker), await partyOf(state, event.holder)];
    const text = `${holder.name} declined to hand ${displayPath(event.name)} over to ${asker.name}.`;
    return { text, members: [asker.member] };
  }
  if (event.type !== "task-similar") return undefined;
  const [actor, other] = [await partyOf(state, event.actor), await partyOf(state, event.other)];
  return {
    text: `${actor.name} and ${other.name} have much the same task.`,
    members: [actor.member, other.member],
  };
}

async function partyOf(
  state: StateReader,
  actor: ActorId,
): Promise<{ name: string; member: string | undefined }> {
  if (isPerson(actor)) return { name: actor.slice("user:".length), member: actor.slice("user:".length) };
  const member = (await sessionOwners.get(state, [sessionOf(actor)]))?.member;
  const task = (await sessions.get(state, [actor]))?.data.task;
  return {
    name: `${member ? `${member}'s ` : ""}${actorLabel(actor)}${task ? ` (${quoted(task, 80)})` : ""}`,
    member,
  };
}
