// Slack's Web API, as far as Skein uses it. It borrows the server that can misbehave on request.
import { GitServer } from "./git-server.ts";

export class SlackStandIn extends GitServer {
  token = "made-up-token-slack";
  /** Those that the bot can post to. */
  channels = ["C0TEAM", "U0ADMIN", "U0SECOND"];
  messages = [];

  /** Options that point a command here, and at nothing else. */
  get flags() {
    this.sandbox.env.SLACK_TOKEN ??= this.token;
    return ["--api-url", `${this.origin}/api`, "--token-env", "SLACK_TOKEN"];
  }

  linesIn(channel) {
    const messages = this.messages.filter((each) => each.channel === channel);
    return messages.flatMap(({ blocks }) => blocks.map(({ text }) => text.text));
  }

  async answer({ path, headers, body }) {
    const refuse = (error) => ({ json: { ok: false, error } });
    if (headers.authorization !== `Bearer ${this.token}`) return refuse("invalid_auth");
    if (path === "/api/auth.test") return { json: { ok: true, user_id: "U0BOT" } };
    if (path !== "/api/chat.postMessage") return refuse("unknown_method");
    const message = JSON.parse(body);
    if (!this.channels.includes(message.channel)) return refuse("channel_not_found");
    if (message.blocks.length > 50 || message.blocks.some(({ text }) => text.text.length > 3000))
      return refuse("invalid_blocks");
    this.messages.push({ ...message, at: Date.now() });
    return { json: { ok: true, channel: message.channel, ts: `${this.messages.length}.0` } };
  }
}
