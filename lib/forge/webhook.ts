import { createHmac, timingSafeEqual } from "node:crypto";
import { sha256 } from "../base/hash.ts";
import type { ForgeKind } from "./forge.ts";

export interface Webhook {
  /** The same when the forge sends it again. */
  id: string;
  /** What may have changed. The body is never read: it may be late, or out of order. */
  topic: "pulls" | "access" | undefined;
}

const TOPICS = new Map<string, Webhook["topic"]>([
  ["pull_request", "pulls"],
  ["Merge Request Hook", "pulls"],
  ["member", "access"],
  ["membership", "access"],
  ["organization", "access"],
  ["team", "access"],
  ["Member Hook", "access"],
]);

/** Undefined unless it proves that its sender has the secret. */
export function readWebhook(
  kind: ForgeKind,
  secret: string,
  header: (name: string) => string | undefined,
  body: Buffer,
): Webhook | undefined {
  const [given = "", expected] =
    kind === "github"
      ? [header("x-hub-signature-256"), `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`]
      : [header("x-gitlab-token"), secret];
  if (!timingSafeEqual(sha256(Buffer.from(given)), sha256(Buffer.from(expected)))) return undefined;
  const delivery = header(kind === "github" ? "x-github-delivery" : "idempotency-key");
  return {
    id: sha256(delivery ? Buffer.from(delivery) : body).toString("base64", 0, 12),
    topic: TOPICS.get(header(`x-${kind}-event`) ?? ""),
  };
}
