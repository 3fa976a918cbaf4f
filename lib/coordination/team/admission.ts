// Requests and named leases are kept by the hub alone, so that the whole team sees one answer.
import type { GenericSchema } from "valibot";
import { isKind } from "../../base/errors.ts";
import type { Fields, Input } from "../../operation/fields.ts";
import type { OperationContext } from "../../operation/operation.ts";
import type { SharedOperation } from "../../operation/shared.ts";
import { hasHub } from "../../store/store.ts";
import { headlineOf } from "../../timeline/words.ts";
import { presenceOf, touchSession } from "../sessions.ts";
import { INSISTENT, linkOf } from "./reach.ts";

/** Picks the allowlist for a reply. */
export type Allowed<Result> = (
  replies: typeof import("./replies.ts"),
) => GenericSchema<unknown, NoInfer<Result>>;

/** Decides here or, in a connected store, at the hub, whose answer must pass `allowed`. It fails if the hub does. */
export async function decideForTeam<Declared extends Fields, Result>(
  context: OperationContext,
  operation: Pick<SharedOperation<Declared, Result>, "name" | "input" | "decide">,
  input: Input<Declared>,
  allowed: Allowed<Result>,
  timeoutMs?: number,
): Promise<Result> {
  if (!hasHub(context.store)) return operation.decide(context, input);
  const [{ askHub }, replies] = [await import("./line.ts"), await import("./replies.ts")];
  // Secrets are taken out of a note before it leaves the machine.
  const note = typeof input.note === "string" ? await headlineOf(input.note) : undefined;
  return askHub(context, operation, { ...input, note }, allowed(replies), timeoutMs);
}

/** Before an operation that acts under the caller's session: the hub must know that as this store does. */
export async function introduceSession(context: OperationContext): Promise<void> {
  if (!hasHub(context.store)) return;
  await context.store.state.transact((tx) => touchSession(tx, presenceOf(context)));
  const link = (await linkOf(context, INSISTENT))!;
  await link.share();
  // One wait for a silent hub is enough.
  if (isKind(link.line.error, "unreachable")) throw link.line.error;
}
