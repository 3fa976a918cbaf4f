import type { KeySpace, Row } from "../store/state/key-space.ts";
import type { State } from "../store/state/state.ts";
import type { Transaction } from "../store/state/transaction.ts";
import type { Sweep } from "../work/thin.ts";

// Each transaction is short, so that no hook waits long behind one.
const BATCH_ROWS = 500;

/** Visits a space's rows from the last to the first, and counts those that `visit` drops. */
export function sweepOf(state: State, dryRun = false): Sweep {
  return async <Value>(
    space: KeySpace<Value>,
    visit: (tx: Transaction, row: Row<Value>) => Promise<boolean>,
  ): Promise<number> => {
    let dropped = 0;
    let before: string[] | undefined;
    do {
      const batch = async (tx: Transaction): Promise<[number, string[] | undefined]> => {
        const rows = await space.list(tx, [], { reverse: true, limit: BATCH_ROWS, before });
        let count = 0;
        for (const row of rows) if (await visit(tx, row)) count++;
        return [count, rows[BATCH_ROWS - 1]?.parts];
      };
      // A reader's writes go nowhere.
      const [count, last] = await (dryRun
        ? state.read((reader) => batch(reader as Transaction))
        : state.transact(batch));
      dropped += count;
      before = last;
    } while (before);
    return dropped;
  };
}

export function dropWhere<Value>(
  sweep: Sweep,
  space: KeySpace<Value>,
  isOutlived: (value: Value, now: number) => boolean,
): Promise<number> {
  return sweep(space, async (tx, { parts, value }) => {
    if (!isOutlived(value, tx.now)) return false;
    space.delete(tx, parts);
    return true;
  });
}
