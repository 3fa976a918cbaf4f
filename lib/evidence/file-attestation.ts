import { Link } from "../../objects-format/cbor.ts";
import type { ObjectWriter } from "../store/objects/object-store.ts";
import type { Transaction } from "../store/state/transaction.ts";
import { type Attestation, evidenceOf } from "./attestation.ts";
import type { Receipt } from "./receipt.ts";
import { fileReceipt, type ReceiptRow, receiptRecords, receiptRows } from "./receipt-store.ts";

export interface StoredAttestation {
  receipt: Receipt;
  row: ReceiptRow;
}

/** Its row says who signed, and never that this store saw the run. */
export async function writeAttestation(
  writer: ObjectWriter,
  attestation: Attestation,
): Promise<StoredAttestation> {
  const { receipt, signers } = evidenceOf(attestation);
  const envelope = new Link(await writer.add("blob", Buffer.from(attestation.text)));
  return {
    receipt,
    row: { receipt: await receiptRecords.write(writer, receipt), isObserved: false, signers, envelope },
  };
}

/** False if it was filed before. */
export async function fileAttestation(
  tx: Transaction,
  { receipt, row }: StoredAttestation,
): Promise<boolean> {
  const filed = await receiptRows.list(tx, [receipt.subject.tree!]);
  if (filed.some(({ value }) => value.envelope?.id === row.envelope!.id)) return false;
  await fileReceipt(tx, receipt, row);
  return true;
}
