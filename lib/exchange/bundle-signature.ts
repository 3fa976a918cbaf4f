// A signed bundle's last ref is a seal: a revision that holds the signature, over the carrier as its parent.
import { decodeCommit } from "../../objects-format/commit.ts";
import type { PublicKey, Signer } from "../../objects-format/ed25519.ts";
import {
  decodeEnvelope,
  type Envelope,
  encodeEnvelope,
  MAX_ENVELOPE_BYTES,
} from "../../objects-format/envelope.ts";
import { FormatError } from "../../objects-format/format-error.ts";
import type { ObjectId } from "../../objects-format/object.ts";
import { type Statement, signStatement, statementIn } from "../../objects-format/statement.ts";
import { encodeTree, Mode } from "../../objects-format/tree.ts";
import { SkeinError } from "../base/errors.ts";
import type { TrustedKey } from "../evidence/policy.ts";
import { writeRevision } from "../source/revisions.ts";
import { entryAt } from "../source/trees.ts";
import { HASH_ONLY } from "../source/working-file.ts";
import { type ObjectReader, type ObjectWriter, readBody } from "../store/objects/object-store.ts";
import { MANIFEST_NAME } from "./manifest.ts";
import type { CheckedBundle } from "./read-bundle.ts";

const SIGNATURE_NAME = "skein-signature";

interface Sealed {
  manifest: ObjectId;
  /** The manifest does not say which prompts were sent; the carrier does. */
  carrier: ObjectId;
}

export interface BundleSigner {
  key: PublicKey;
  /** Set only where the key was checked against trusted ones. */
  name?: string | undefined;
}

function statementOf({ manifest, carrier }: Sealed): Statement {
  const subject: Statement["subject"] = [
    { name: "manifest", digest: { gitBlob: manifest } },
    { name: "carrier", digest: { gitCommit: carrier } },
  ];
  return { subject, predicateType: "urn:skein:bundle:v1", predicate: {} };
}

async function writeSeal(
  writer: ObjectWriter,
  { manifest, carrier }: Sealed,
  envelope: Envelope,
): Promise<ObjectId> {
  const signature = await writer.add("blob", Buffer.from(encodeEnvelope(envelope)));
  const entries = [
    { name: MANIFEST_NAME, mode: Mode.file, id: manifest },
    { name: SIGNATURE_NAME, mode: Mode.file, id: signature },
  ];
  return writeRevision(writer, await writer.add("tree", encodeTree(entries)), [carrier]);
}

export function sealBundle(writer: ObjectWriter, sealed: Sealed, signer: Signer): Promise<ObjectId> {
  return writeSeal(writer, sealed, signStatement(statementOf(sealed), signer));
}

/** Who signed the bundle, if anyone. Given `trusted`, it refuses a bundle that none of them signed. */
export async function signerOf(
  objects: ObjectReader,
  bundle: CheckedBundle,
  trusted: readonly TrustedKey[] | undefined,
): Promise<BundleSigner | undefined> {
  const envelope = await openSeal(objects, bundle);
  if (!envelope && !trusted) return undefined;
  const { signatoriesOf, trustIn } = await import("../evidence/trust.ts");
  const signatories = envelope && signatoriesOf(envelope, []);
  if (signatories?.signers.length === 0) throw new FormatError("its signature does not match");
  if (!trusted) return signatories && { key: signatories.signers[0]! };
  const trust = signatories && trustIn(signatories, trusted);
  if (trust?.code === "trusted") return { key: trust.signer.key, name: trust.signer.name };
  throw new SkeinError(
    "refused",
    `the bundle needs a trusted signature, and ${trust?.reason ?? "it has none"}`,
    {
      hint: trust
        ? "if its owner confirms the key, add it with `skein key trust`"
        : "ask for one made with --sign",
    },
  );
}

/**
 * Import takes only what the header's refs lead to. The manifest repeats all but the last, and the last is rebuilt
 * here from what was signed, so that no byte can ride along unsigned.
 */
async function openSeal(
  objects: ObjectReader,
  { manifest, refs }: CheckedBundle,
): Promise<Envelope | undefined> {
  if (!manifest) return undefined;
  const seal = refs.at(-1)!.id;
  const { tree, parents } = decodeCommit(await readBody(objects, seal, "commit"));
  const entry = await entryAt(objects, tree, SIGNATURE_NAME);
  if (!entry) return undefined;
  if (entry.mode !== Mode.file || !parents[0] || (await objects.header(entry.id)).size > MAX_ENVELOPE_BYTES)
    throw new FormatError("its seal is malformed");
  const envelope = decodeEnvelope(Buffer.from(await readBody(objects, entry.id, "blob")).toString());
  const sealed = { manifest: manifest.id, carrier: parents[0] };
  if (
    envelope.signatures.length > 1 ||
    JSON.stringify(statementIn(envelope)) !== JSON.stringify(statementOf(sealed)) ||
    (await writeSeal(HASH_ONLY, sealed, envelope)) !== seal
  )
    throw new FormatError("it differs from what was signed");
  return envelope;
}
