// Real `git http-backend` behind a loopback server that can misbehave on request.
// It runs in the test's process, so commands that call it must be started with `startSkein`.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

export class GitServer {
  /** Every request so far: method, path, query, headers and body. */
  requests = [];
  /** Set, Git requests need it as their password. */
  token;
  #rules = [];

  /** Serves every bare repository under the sandbox's `served/`. */
  constructor(sandbox) {
    this.sandbox = sandbox;
    this.served = sandbox.directory("served");
    this.server = createServer((incoming, response) => void this.#serve(incoming, response));
  }

  async start() {
    await new Promise((listening) => this.server.listen(0, "127.0.0.1", listening));
    this.origin = `http://127.0.0.1:${this.server.address().port}`;
    this.server.unref();
    this.server.on("connection", (socket) => socket.unref());
    return this;
  }

  /** A bare copy of `source`, served at `url`. */
  host(source, name = "team/app") {
    this.served.git("clone", "-q", "--bare", source.root, `${name}.git`);
    const bare = this.served.at(`${name}.git`);
    bare.git("config", "http.receivepack", "true");
    return Object.assign(bare, { url: `${this.origin}/${name}.git` });
  }

  /**
   * Handles the next `times` requests whose "METHOD /path?query" matches. `handle(request, proceed)` returns a
   * reply, "drop" to close the connection, or nothing to carry on as usual.
   */
  intercept(pattern, handle, times = 1) {
    this.#rules.push({ pattern, handle, times });
  }

  /** The next matching request takes effect, and its caller never hears. */
  loseReply(pattern) {
    this.intercept(pattern, (_, proceed) => proceed().then(() => "drop"));
  }

  matching(pattern) {
    return this.requests.filter(({ line }) => pattern.test(line));
  }

  async #serve(incoming, response) {
    const { pathname: path, searchParams: query } = new URL(incoming.url, this.origin);
    const { method, headers } = incoming;
    const line = `${method} ${incoming.url}`;
    const request = { line, method, path, query, headers, body: await buffer(incoming) };
    // A hub may still be calling as its test ends.
    if (!existsSync(this.served.root)) return response.destroy();
    this.requests.push(request);
    const rule = this.#rules.find(({ pattern, times }) => times > 0 && pattern.test(line));
    if (rule) rule.times--;
    const reply = (await rule?.handle(request, () => this.answer(request))) ?? (await this.answer(request));
    if (reply === "drop") return response.destroy();
    const body = reply.json === undefined ? reply.body : JSON.stringify(reply.json);
    response.writeHead(reply.status ?? 200, reply.headers).end(body);
  }

  async answer({ method, path, query, headers, body }) {
    const password = Buffer.from(headers.authorization?.slice("Basic ".length) ?? "", "base64").toString();
    if (this.token && !password.endsWith(`:${this.token}`))
      return { status: 401, headers: { "www-authenticate": 'Basic realm="git"' } };
    const backend = spawn("git", ["http-backend"], {
      stdio: ["pipe", "pipe", "ignore"],
      env: {
        ...this.sandbox.env,
        GIT_PROJECT_ROOT: this.served.root,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: headers["git-protocol"] ?? "",
        REQUEST_METHOD: method,
        PATH_INFO: path,
        QUERY_STRING: String(query),
        CONTENT_TYPE: headers["content-type"] ?? "",
        CONTENT_LENGTH: String(body.length),
        HTTP_CONTENT_ENCODING: headers["content-encoding"] ?? "",
      },
    });
    backend.stdin.on("error", () => {}).end(body);
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const lines = output.toString("latin1", 0, end).split("\r\n");
    const { Status = "200", ...rest } = Object.fromEntries(lines.map((each) => each.split(": ")));
    return { status: Number.parseInt(Status, 10), headers: rest, body: output.subarray(end + 4) };
  }
}
