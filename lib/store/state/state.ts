import { decodeValue, encodeValue } from "../../../objects-format/cbor.ts";
import { SkeinError } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { quoted } from "../../base/text.ts";
import type { StateBackend } from "./backend.ts";
import { KeySpace } from "./key-space.ts";
import { type EventFacts, type StateReader, Transaction } from "./transaction.ts";

/** Makes a transaction safe to send twice. */
export interface OperationId {
  id: string;
  input: unknown;
  /** Whose id it is, where several choose theirs without knowing of each other. */
  owner?: string | undefined;
}

export type JournalEvent<Facts extends EventFacts = EventFacts> = Facts & { cursor: number; time: number };

export interface EventPage<Facts extends EventFacts> {
  events: JournalEvent<Facts>[];
  /** True if compaction dropped events after the given cursor. */
  gap: boolean;
}

export const operationResults = new KeySpace<{ input: string; time: number; result?: unknown }>("operation");

/** The only thing in a store that changes: ordered keys, and a journal of events. */
export class State {
  readonly backend: StateBackend;

  constructor(backend: StateBackend) {
    this.backend = backend;
  }

  /** Reads one consistent view, with no need for write access. `read` may run more than once. */
  read<Result>(read: (state: StateReader) => Promise<Result>): Promise<Result> {
    return this.backend.view((view) => read(new Transaction(view)));
  }

  /**
   * Applies all that `decide` writes and emits, or nothing if it throws. It may run more than once, so it
   * must do nothing but read and write State. With an operation id, the same input replays the first result.
   */
  transact<Result>(decide: (tx: Transaction) => Promise<Result>, operation?: OperationId): Promise<Result> {
    return this.backend.update(async (view) => {
      const tx = new Transaction(view);
      return [await (operation ? decideOnce(tx, decide, operation) : decide(tx)), tx.changes];
    });
  }

  /** Events after `cursor`, in commit order. */
  async events<Facts extends EventFacts = EventFacts>(
    cursor: number,
    limit = Number.POSITIVE_INFINITY,
  ): Promise<EventPage<Facts>> {
    const { events, gap } = await this.backend.events(cursor, limit);
    return { events: events.map(({ bytes, ...place }) => ({ ...decodeValue<Facts>(bytes), ...place })), gap };
  }

  cursor(): Promise<number> {
    return this.backend.cursor();
  }
}

async function decideOnce<Result>(
  tx: Transaction,
  decide: (tx: Transaction) => Promise<Result>,
  operation: OperationId,
): Promise<Result> {
  const input = sha256(encodeValue(operation.input)).toString("hex");
  const key = operation.owner ? [operation.id, operation.owner] : [operation.id];
  const earlier = await operationResults.get(tx, key);
  if (earlier?.input === input) return earlier.result as Result;
  if (earlier) {
    throw new SkeinError(
      "operation_reused",
      `operation id ${quoted(operation.id)} was used with other input`,
      {
        hint: "give each distinct request its own operation id",
      },
    );
  }
  const result = await decide(tx);
  operationResults.put(tx, key, { input, time: tx.now, result });
  return result;
}
