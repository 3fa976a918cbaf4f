import { randomBytes } from "node:crypto";
import { Link } from "../../objects-format/cbor.ts";
import type { ObjectReader, ObjectWriter } from "../store/objects/object-store.ts";
import { RecordKind } from "../store/objects/records.ts";

export interface Log {
  /** The command that wrote it. Absent for Skein's own remarks on the run. */
  command?: string | undefined;
  /** Bounded and redacted, and still someone else's text. */
  text: string;
}

/** Salted, so that two runs never share a log, and erasing one's erases all of it. */
const logRecords = new RecordKind<Log & { salt: Uint8Array }>("log", 1);

export async function writeLog(writer: ObjectWriter, log: Log): Promise<Link> {
  return new Link((await logRecords.write(writer, { ...log, salt: randomBytes(16) })).id, true);
}

/** Those that have not been erased. */
export async function readLogs(objects: ObjectReader, links: readonly Link[] = []): Promise<Log[]> {
  const logs: Log[] = [];
  for (const { id } of links) {
    if (!(await objects.has(id))) continue;
    const { command, text } = await logRecords.read(objects, id);
    logs.push({ command, text });
  }
  return logs;
}
