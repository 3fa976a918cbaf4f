import { Link } from "../../objects-format/cbor.ts";
import { MAX_ENVELOPE_BYTES } from "../../objects-format/envelope.ts";
import { FormatError } from "../../objects-format/format-error.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import { type ObjectReader, type ObjectWriter, readBody } from "../store/objects/object-store.ts";
import type { Transaction } from "../store/state/transaction.ts";
import { type Attestation, evidenceOf, parseAttestation } from "./attestation.ts";
import type { Receipt } from "./receipt.ts";
import { fileReceipt, type ReceiptRow, receiptRecords, receiptRows } from "./receipt-store.ts";

export interface StoredAttestation {
  receipt: Receipt;
  row: ReceiptRow;
}

/** Someone else's: it must bear a valid signature, and name its tree. */
export async function readAttestation(objects: ObjectReader, id: ObjectId): Promise<Attestation> {
  if ((await objects.header(id)).size > MAX_ENVELOPE_BYTES)
    throw new FormatError(`attestation ${id} is too large`);
  const attestation = parseAttestation(Buffer.from(await readBody(objects, id, "blob")).toString());
  if (evidenceOf(attestation).signers.length === 0 || !attestation.receipt.subject.tree)
    throw new FormatError(`attestation ${id} is altered, or names no tree`);
  return attestation;
}

/** A row says who signed, and never that this store saw the run. */
export async function writeAttestations(
  writer: ObjectWriter,
  attestations: readonly Attestation[],
): Promise<StoredAttestation[]> {
  const stored: StoredAttestation[] = [];
  for (const attestation of attestations) {
    const { receipt, signers } = evidenceOf(attestation);
    const envelope = new Link(await writer.add("blob", Buffer.from(attestation.text)));
    const row = {
      receipt: await receiptRecords.write(writer, receipt),
      isObserved: false,
      signers,
      envelope,
    };
    stored.push({ receipt, row });
  }
  return stored;
}

/** Files those that are not filed yet. */
export async function fileAttestations(tx: Transaction, stored: readonly StoredAttestation[]): Promise<void> {
  const filed = new Map<string, Set<string | undefined>>();
  for (const { receipt, row } of stored) {
    const tree = receipt.subject.tree!;
    const ids =
      filed.get(tree) ?? new Set((await receiptRows.list(tx, [tree])).map(({ value }) => value.envelope?.id));
    if (!ids.has(row.envelope!.id)) await fileReceipt(tx, receipt, row);
    filed.set(tree, ids.add(row.envelope!.id));
  }
}
