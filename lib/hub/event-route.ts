import { once } from "node:events";
import { SkeinError } from "../base/errors.ts";
import { SECOND } from "../base/units.ts";
import { pathOf } from "../operation/hub/address.ts";
import { toJson } from "../operation/json.ts";
import { readEvents } from "../store/state/read-events.ts";
import { enter, REPOSITORY, type Route, secretOf } from "./route.ts";

/** Proxies drop a connection that stays silent. */
const HEARTBEAT_MS = 15 * SECOND;

export const EVENT_ROUTE: Route = {
  method: "GET",
  path: pathOf("events", REPOSITORY),
  summary: "Stream the journal after the cursor in `after` or Last-Event-ID; `follow=false` stops at its end",
  role: "reader",
  gives: "text/event-stream",
  async handle(call) {
    const { hub, request, response, closing } = call;
    const { state } = (await enter(call, "reader")).store;
    const query = new URLSearchParams(request.url!.split("?")[1]);
    const cursor = String(request.headers["last-event-id"] ?? query.get("after") ?? 0);
    if (!/^\d{1,15}$/.test(cursor)) throw new SkeinError("bad_input", "a cursor is a whole number");
    const follow = query.get("follow") !== "false";
    const gone = new AbortController();
    response.on("close", () => gone.abort());

    let spokeAt = 0;
    for await (const page of readEvents(state, {
      after: Number(cursor),
      types: query.getAll("type"),
      follow,
    })) {
      if (gone.signal.aborted) return;
      // The token may have been revoked since the last page.
      await enter({ ...call, bearer: await hub.bearerOf(secretOf(request)) }, "reader");
      if (!response.headersSent)
        response.writeHead(200, {
          "content-type": this.gives,
          "cache-control": "no-store",
          "x-accel-buffering": "no",
        });
      const events = page.events.map((event) => `id: ${event.cursor}\ndata: ${toJson(event)}\n\n`);
      const text = (page.gap ? "event: gap\ndata: {}\n\n" : "") + events.join("");
      if (text || Date.now() - spokeAt > HEARTBEAT_MS) {
        spokeAt = Date.now();
        if (!response.write(text || ":\n\n"))
          await once(response, "drain", { signal: gone.signal }).catch(() => {});
      }
      if (closing.aborted) break;
    }
    response.end();
  },
};
