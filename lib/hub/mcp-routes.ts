// MCP over streamable HTTP. No hub remembers a connection, so any of several may answer the next request.
import { randomUUID } from "node:crypto";
import { pipeline } from "node:stream/promises";
import { readOrigin, toolServer } from "../mcp/tool-server.ts";
import { type ActorId, actorId } from "../operation/actor.ts";
import { parseJson } from "../operation/json.ts";
import { answerTool, HUB_TOOLS } from "./mcp-tools.ts";
import { type Call, enter, HttpRefusal, type Route, readBody } from "./route.ts";
import { leave } from "./url-sessions.ts";

const PATH = "/mcp";
const CONNECTION_HEADER = "mcp-session-id";
const PASSED_HEADER = /^(accept|content-type|mcp-.*)$/;

/** A client is given its session's name as it connects, and repeats that with each request. */
function connectionOf({ request }: Call): ActorId | undefined {
  const id = request.headers[CONNECTION_HEADER];
  return typeof id === "string" ? id : undefined;
}

async function serve(call: Call): Promise<void> {
  const { request, response } = call;
  await enter(call, "reader");
  const parsedBody = parseJson(await readBody(request), "the request");
  const flags = new URLSearchParams(request.url!.split("?")[1]).get("tools")?.split(",") ?? [];
  const offered = HUB_TOOLS.filter(({ flag }) => !flag || flags.includes(flag) || flags.includes("all"));
  const sdk = await import("@modelcontextprotocol/server");
  const handler = sdk.createMcpHandler(
    () =>
      toolServer(sdk, offered, (name, input, origin) => {
        const { client, session } = readOrigin(origin);
        const fallback = connectionOf(call) ?? actorId(client, session ?? call.bearer!.token.id);
        return answerTool(call, fallback, name, input ?? {});
      }),
    { maxSubscriptions: 0 },
  );
  const headers = Object.entries(request.headers).filter(([name]) => PASSED_HEADER.test(name));
  const asked = new Request(`http://hub${PATH}`, { method: "POST", headers: headers as [string, string][] });
  try {
    const answer = await handler.fetch(asked, { parsedBody });
    const { method, params } = Object(parsedBody);
    if (method === "initialize") {
      const { client } = readOrigin({ clientName: String(params?.clientInfo?.name), meta: {} });
      response.setHeader(CONNECTION_HEADER, actorId(client, randomUUID()));
    }
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    await pipeline(answer.body ?? [], response);
  } finally {
    await handler.close();
  }
}

export const MCP_ROUTES: Route[] = [
  {
    method: "POST",
    path: PATH,
    summary: "MCP for the token's repository; `tools=all` also lists the less used tools",
    role: "reader",
    takes: "application/json",
    handle: serve,
  },
  {
    method: "GET",
    path: PATH,
    summary: "Answers 405: notices ride on the tools' replies, so there is no stream",
    role: "reader",
    async handle({ response }) {
      response.setHeader("allow", "POST, DELETE");
      throw new HttpRefusal(405, "this MCP server has no stream to listen to");
    },
  },
  {
    method: "DELETE",
    path: PATH,
    summary: "End the MCP session, and release all that it holds",
    role: "contributor",
    async handle(call) {
      const actor = connectionOf(call);
      if (actor) await leave(await call.hub.enter(call.bearer!, call.repository, "contributor", actor));
      return { ok: true };
    },
  },
];
