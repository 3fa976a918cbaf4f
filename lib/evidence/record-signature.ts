import type { Signer } from "../../objects-format/ed25519.ts";
import { decodeEnvelope, type Envelope } from "../../objects-format/envelope.ts";
import { isObjectId, type ObjectId } from "../../objects-format/object.ts";
import type { SkeinRecord } from "../../objects-format/record.ts";
import { signStatement, statementIn } from "../../objects-format/statement.ts";
import { SkeinError } from "../base/errors.ts";
import { quoted } from "../base/text.ts";

const RECORD_PREDICATE = "urn:skein:record:v1";

/** A record's id stands for its fields, and for all that it links to. */
export function signRecord(id: ObjectId, { kind, version }: SkeinRecord, signer: Signer): Envelope {
  const subject = [{ digest: { gitBlob: id } }];
  return signStatement({ subject, predicateType: RECORD_PREDICATE, predicate: { kind, version } }, signer);
}

/** It checks no signature. */
export function parseRecordSignature(json: string): { record: ObjectId; envelope: Envelope } {
  const envelope = decodeEnvelope(json);
  const { subject, predicateType } = statementIn(envelope);
  if (predicateType !== RECORD_PREDICATE)
    throw new SkeinError(
      "bad_input",
      `the statement is a ${quoted(predicateType)}, not a record's signature`,
    );
  const record = subject[0]!.digest.gitBlob ?? "";
  if (subject.length > 1 || !isObjectId(record))
    throw new SkeinError("bad_input", "the statement's subject is not one record");
  return { record, envelope };
}
