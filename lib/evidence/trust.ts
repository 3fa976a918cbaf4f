// Signatures over things other than receipts, and whether policy trusts their keys.
import { type Envelope, type Signatories, verifyEnvelope } from "../../objects-format/envelope.ts";
import { plainLine, quoted } from "../base/text.ts";
import { findKey, type TrustedKey } from "./policy.ts";
import { nativeEd25519Verify } from "./signatures.ts";

export function signatoriesOf(envelope: Envelope, trusted: readonly TrustedKey[]): Signatories {
  return verifyEnvelope(
    envelope,
    nativeEd25519Verify,
    trusted.map(({ key }) => key),
  );
}

export type Trust =
  | { code: "trusted"; signer: TrustedKey }
  | { code: "altered" | "revoked_key" | "unknown_key"; reason: string };

export function trustIn({ signers, isAltered }: Signatories, trusted: readonly TrustedKey[]): Trust {
  if (isAltered) return { code: "altered", reason: "the signature does not match" };
  const known = signers.flatMap((key) => findKey(trusted, key) ?? []);
  const signer = known.find(({ revoked }) => !revoked);
  if (signer) return { code: "trusted", signer };
  if (known[0]) return { code: "revoked_key", reason: `the key ${quoted(known[0].name)} is revoked` };
  const reason = signers[0] ? `the key ${plainLine(signers[0])} is not trusted` : "no trusted key signed it";
  return { code: "unknown_key", reason };
}
