import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { nativeEd25519Verify } from "../../../lib/evidence/signatures.ts";
import * as format from "../../../objects-format/index.ts";
import { holds } from "../../support/property.ts";
import { sigstoreSigner, verifyWithSigstore } from "../../support/sigstore.ts";
import { hex, readVectors, unhex } from "../../support/vectors.ts";

const LIBRARIES = [format.portableEd25519Verify, nativeEd25519Verify];
const signer = format.signerFromSeed(new Uint8Array(32).fill(7));
const contents = fc.record({
  payloadType: fc.string({ unit: "grapheme", minLength: 1 }),
  payload: fc.uint8Array({ minLength: 1 }),
});
const isFormatError = (error) => error instanceof format.FormatError;

test("Ed25519 matches RFC 8032's vectors", () => {
  for (const { title, seed, key, message, signature } of readVectors("signatures").valid) {
    const own = format.signerFromSeed(unhex(seed));
    assert.equal([own.publicKey, hex(own.sign(unhex(message)))], [key, signature], title);
    for (const library of LIBRARIES)
      assert.ok(format.verifySignature(key, unhex(message), unhex(signature), library), title);
  }
});

test("malleated signatures and weak keys are refused, though tweetnacl takes them", () => {
  const { invalid } = readVectors("signatures");
  for (const { title, key, message, signature } of invalid) {
    for (const library of LIBRARIES)
      assert.not(format.verifySignature(key, unhex(message), unhex(signature), library), title);
    if (/^S plus|forgery/.test(title))
      assert.ok(
        format.portableEd25519Verify(unhex(message), unhex(signature), Buffer.from(key.slice(8), "base64")),
        title,
      );
  }
});

test("envelopes match their vectors", () => {
  const { valid, invalid } = readVectors("envelopes");
  for (const { title, text, is_canonical, signed, seed, key } of valid) {
    const envelope = format.decodeEnvelope(text);
    assert.is(hex(format.preAuthEncoding(envelope)), signed, title);
    for (const library of LIBRARIES)
      assert.equal(
        format.verifyEnvelope(envelope, library, [key]),
        { signers: [key], isAltered: false },
        title,
      );
    assert.is(
      format.encodeEnvelope(format.signEnvelope(envelope, format.signerFromSeed(unhex(seed)))) === text,
      is_canonical,
    );
    verifyWithSigstore(text, key);
  }
  for (const { title, text } of invalid)
    assert.throws(() => format.decodeEnvelope(text), isFormatError, title);
});

test("sigstore-js verifies our envelopes, and we verify its", async () => {
  const theirs = sigstoreSigner();
  await holds(
    fc.asyncProperty(contents, async (content) => {
      const text = format.encodeEnvelope(format.signEnvelope(content, signer));
      verifyWithSigstore(text, signer.publicKey);
      assert.throws(() => verifyWithSigstore(text, theirs.key), /signature verification failed/);
      const envelope = format.decodeEnvelope(await theirs.sign(content.payloadType, content.payload));
      assert.equal(envelope.payload, content.payload);
      const { signers } = format.verifyEnvelope(envelope, nativeEd25519Verify, [
        signer.publicKey,
        theirs.key,
      ]);
      assert.equal(signers, [theirs.key]);
    }),
    20,
  );
});

test("no changed character leaves a signer over other content", () => {
  const statement = {
    subject: [{ digest: { gitCommit: "ab" } }],
    predicateType: "urn:x",
    predicate: { a: 1 },
  };
  const text = format.encodeEnvelope(format.signStatement(statement, signer));
  holds(
    fc.property(fc.nat(text.length - 1), fc.integer({ min: 32, max: 126 }), (at, code) => {
      let envelope: format.Envelope;
      try {
        envelope = format.decodeEnvelope(text.slice(0, at) + String.fromCharCode(code) + text.slice(at + 1));
      } catch (error) {
        return isFormatError(error);
      }
      const { signers } = format.verifyEnvelope(envelope, nativeEd25519Verify, [signer.publicKey]);
      if (signers.length > 0) assert.equal(format.statementIn(envelope), statement);
    }),
    500,
  );
});

test("a statement needs its type and a subject with a digest", () => {
  const whole = {
    _type: "https://in-toto.io/Statement/v1",
    subject: [{ digest: { a: "b" } }],
    predicateType: "urn:x",
  };
  const read = (change, payloadType = format.STATEMENT_PAYLOAD_TYPE) =>
    format.statementIn({ payloadType, payload: Buffer.from(JSON.stringify({ ...whole, ...change })) });
  assert.is(read({}).predicateType, "urn:x");
  assert.throws(() => read({}, "application/json"), isFormatError);
  for (const change of [
    { _type: "x" },
    { predicateType: 1 },
    ...[[], [null], [{ digest: {} }], [{ digest: { a: 1 } }]].map((subject) => ({ subject })),
  ])
    assert.throws(() => read(change), isFormatError, JSON.stringify(change));
});

test.run();
