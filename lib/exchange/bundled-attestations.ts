import type { Link } from "../../objects-format/cbor.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import type { Attestation } from "../evidence/attestation.ts";
import { receiptRows } from "../evidence/receipt-store.ts";
import { treeOf } from "../source/revisions.ts";
import type { ObjectReader } from "../store/objects/object-store.ts";
import type { State } from "../store/state/state.ts";

/** The envelopes that are filed for these revisions' trees. */
export async function outgoingAttestations(
  state: State,
  objects: ObjectReader,
  revisions: readonly ObjectId[],
): Promise<Link[]> {
  if ((await state.read((reader) => receiptRows.list(reader, [], { limit: 1 }))).length === 0) return [];
  const trees = new Set<ObjectId>();
  for (const revision of revisions) trees.add(await treeOf(objects, revision));
  return state.read(async (reader) => {
    const envelopes: Link[] = [];
    for (const tree of trees)
      for (const { value } of await receiptRows.list(reader, [tree]))
        if (value.envelope) envelopes.push(value.envelope);
    return envelopes;
  });
}

/** Each is intact. Whether its key is trusted is asked whenever the gate meets it. */
export async function incomingAttestations(
  objects: ObjectReader,
  envelopes: readonly Link[],
): Promise<Attestation[]> {
  const attestations: Attestation[] = [];
  for (const { id } of envelopes)
    attestations.push(await (await import("../evidence/file-attestation.ts")).readAttestation(objects, id));
  return attestations;
}
