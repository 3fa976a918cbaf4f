import * as v from "valibot";
import { SkeinError } from "../base/errors.ts";
import { plainLine } from "../base/text.ts";
import { SECOND } from "../base/units.ts";
import { rateLimitWait } from "./api.ts";
import { type Access, httpUrl, Transport } from "./transport.ts";

/** Escaped, such a line still fits in a section. */
const LONGEST_LINE = 590;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const ANSWER = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ ok: v.boolean(), error: v.optional(v.string(), "") }),
);
/** Sending the same again would fail the same way. */
const LASTING =
  /^(channel_not_found|user_not_found|not_in_channel|is_archived|cannot_dm_bot|invalid_blocks)$/;

/**
 * Each call is sent once. It fails as `limit`, with `retryAfterMs`, when Slack asks for a pause, and as `refused`
 * when repeating it is of no use.
 */
export class Slack {
  readonly #base: string;
  readonly #token: string | undefined;
  readonly #transport: Transport;

  constructor(apiUrl: string, access: Access) {
    const url = httpUrl(apiUrl, "the API's address");
    this.#base = url.origin + url.pathname.replace(/\/+$/, "");
    this.#token = access.token;
    this.#transport = new Transport(url, access);
  }

  checkToken(): Promise<void> {
    return this.#call("auth.test", {});
  }

  /** `summary` is what a notification shows. Nothing in `lines` can mention, link or format. */
  post(channel: string, summary: string, lines: readonly string[]): Promise<void> {
    return this.#call("chat.postMessage", {
      channel,
      text: asText(summary),
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
      blocks: lines.map((line) => ({
        type: "section",
        text: { type: "plain_text", text: asText(line), emoji: false },
      })),
    });
  }

  async #call(method: string, body: object): Promise<void> {
    const reply = await this.#transport.send({
      method: "POST",
      url: new URL(`${this.#base}/${method}`),
      headers: { authorization: `Bearer ${this.#token}`, "content-type": "application/json; charset=utf-8" },
      body: JSON.stringify(body),
      maxBytes: 1024 * 1024,
      timeoutMs: 15 * SECOND,
    });
    const retryAfterMs = rateLimitWait(reply);
    if (retryAfterMs !== undefined)
      throw new SkeinError("limit", "Slack is limiting this token's requests", { details: { retryAfterMs } });
    const answer = v.safeParse(ANSWER, reply.body.toString());
    if (!answer.success) throw new SkeinError("io", `Slack answered ${method} with HTTP ${reply.status}`);
    const { ok, error } = answer.output;
    if (ok) return;
    const said = this.#transport.theirText(error);
    throw new SkeinError(LASTING.test(error) ? "refused" : "io", `Slack refused ${method}: ${said}`);
  }
}

function asText(text: string): string {
  return plainLine(text, LONGEST_LINE).replace(/[&<>]/g, (character) => ENTITIES[character]!);
}
