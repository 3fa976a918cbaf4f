// DSSE as sigstore-js does it, which shares no code with Skein.
import { createPublicKey, generateKeyPairSync, sign } from "node:crypto";
import { bundleFromJSON, bundleToJSON } from "@sigstore/bundle";
import { DSSEBundleBuilder } from "@sigstore/sign";
import { toSignedEntity, Verifier } from "@sigstore/verify";

/** Throws unless the key signed the envelope. */
export function verifyWithSigstore(text, key) {
  const x = Buffer.from(key.slice("ed25519:".length), "base64").toString("base64url");
  const publicKey = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
  const bundle = bundleFromJSON({
    mediaType: "application/vnd.dev.sigstore.bundle.v0.3+json",
    verificationMaterial: { publicKey: { hint: "key" }, tlogEntries: [] },
    dsseEnvelope: JSON.parse(text),
  });
  const trust = { publicKey: () => ({ publicKey, validFor: () => true }) };
  new Verifier(trust, { tlogThreshold: 0, ctlogThreshold: 0, timestampThreshold: 0 }).verify(
    toSignedEntity(bundle),
  );
}

export function sigstoreSigner() {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const pem = publicKey.export({ type: "spki", format: "pem" });
  const signer = {
    sign: async (data) => ({
      signature: sign(null, data, privateKey),
      key: { $case: "publicKey", publicKey: pem },
    }),
  };
  return {
    key: `ed25519:${Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url").toString("base64")}`,
    async sign(type, data) {
      const bundle = await new DSSEBundleBuilder({ signer, witnesses: [] }).create({
        type,
        data: Buffer.from(data),
      });
      return JSON.stringify(bundleToJSON(bundle).dsseEnvelope, null, 2);
    },
  };
}
