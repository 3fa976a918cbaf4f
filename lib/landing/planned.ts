import { SkeinError } from "../base/errors.ts";
import { spell } from "../operation/fields.ts";
import type { OperationId } from "../store/state/state.ts";
import type { Transaction } from "../store/state/transaction.ts";
import type { Store } from "../store/store.ts";

/**
 * Runs `plan`, which may read and write objects, and then the transaction that it returns. A repeated operation id
 * replays its result even where the plan now fails, as it must once the first call has changed things.
 */
export async function transactPlanned<Result>(
  { state }: Store,
  operation: OperationId | undefined,
  plan: () => Promise<(tx: Transaction) => Promise<Result>>,
): Promise<Result> {
  const commit = await plan().catch((error) => {
    if (!operation) throw error;
    return () => Promise.reject(error);
  });
  return state.transact(commit, operation);
}

/** Fails with `stale` at the first value that the caller gave and that is no longer so. */
export function checkFences<Actual extends Record<string, string | number | undefined>>(
  subject: string,
  actual: Actual,
  expected: Partial<Record<keyof Actual, string | number | undefined>>,
): void {
  for (const [name, value] of Object.entries(actual)) {
    const wanted = expected[name];
    if (wanted === undefined || wanted === value) continue;
    const fence = spell(name, "_");
    const message = `the ${fence.replaceAll("_", " ")} of ${subject} is ${value ?? "none"}, not ${wanted}`;
    throw new SkeinError("stale", message, {
      hint: "nothing was changed; look at it again, and repeat the command",
      details: { fence, expected: wanted, actual: value ?? null },
    });
  }
}
