import { SkeinError } from "../base/errors.ts";
import { readWebhook } from "../forge/webhook.ts";
import { pathOf } from "../operation/hub/address.ts";
import { forgeConnections } from "../team/connections.ts";
import { beginForgeSignIn, DEVICE_FIELDS, FORGE_CHOICE, finishForgeSignIn } from "../team/forge-sign-in.ts";
import { bringForward } from "../team/turns.ts";
import { inputOf, REPOSITORY, type Route, readBody } from "./route.ts";

const DELIVERIES_KEY = "live/webhook-deliveries";
const REMEMBERED_DELIVERIES = 500;

const beginRoute: Route = {
  method: "POST",
  path: pathOf("hub login begin"),
  summary: "Begin signing in through a forge: gives a code for the person to enter there",
  isPublic: true,
  input: FORGE_CHOICE,
  handle: async (call) => beginForgeSignIn(call.hub, await inputOf(call, FORGE_CHOICE)),
};

const finishRoute: Route = {
  method: "POST",
  path: pathOf("hub login finish"),
  summary: "Gives a sign-in once the code has been entered, and `waiting` until then",
  isPublic: true,
  input: DEVICE_FIELDS,
  handle: async (call) => finishForgeSignIn(call.hub, await inputOf(call, DEVICE_FIELDS)),
};

const webhookRoute: Route = {
  method: "POST",
  path: pathOf("webhook", REPOSITORY),
  summary: "Has the hub read its forge again. It takes the webhook's secret in place of a token",
  isPublic: true,
  takes: "application/json",
  async handle({ hub, request, repository }) {
    const body = await readBody(request);
    const webhook = await hub.state.read(async (state) => {
      const connection = await forgeConnections.get(state, [repository]);
      const secret = connection && (await hub.vault.get(state, [repository, "webhook", connection.apiUrl]));
      return (
        secret && readWebhook(connection.kind, secret, (name) => request.headers[name]?.toString(), body)
      );
    });
    // The same answer for a repository that does not exist.
    if (!webhook)
      throw new SkeinError("unauthorized", "the webhook does not have this repository's secret", {
        hint: "make one with `skein hub repo connect --webhook`",
      });
    const { id, topic } = webhook;
    if (!topic) return { outcome: "ignored" };
    return (await hub.storeOf(repository)).state.transact(async (tx) => {
      const seen = (await tx.get<string[]>(DELIVERIES_KEY)) ?? [];
      if (seen.includes(id)) return { outcome: "duplicate" };
      tx.put(DELIVERIES_KEY, [...seen, id].slice(-REMEMBERED_DELIVERIES));
      await bringForward(tx, topic);
      return { outcome: "accepted" };
    });
  },
};

export const CONNECTION_ROUTES = [beginRoute, finishRoute, webhookRoute];
