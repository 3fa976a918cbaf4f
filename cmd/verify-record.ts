import { readEnvelopeFile } from "../lib/attest/attestation-text.ts";
import { trustedKeys } from "../lib/attest/trusted-keys.ts";
import { command } from "../lib/cli/command.ts";
import { parseRecordSignature } from "../lib/evidence/record-signature.ts";
import { SIGNER_OPTION } from "../lib/evidence/signatures.ts";
import { signatoriesOf, trustIn } from "../lib/evidence/trust.ts";
import { resolveName } from "../lib/source/revisions.ts";
import { isObjectId } from "../objects-format/object.ts";

export default command({
  name: "verify-record",
  summary: "Check that a trusted key signed each record",
  options: {
    file: { type: "file", positional: true, default: "-", help: "envelopes; by default standard input" },
    record: { type: "string", value: "RECORD", help: "refuse the signature of any other record" },
    signer: SIGNER_OPTION,
  },
  async run(context) {
    const { file, record: name, signer } = context.options;
    const trusted = trustedKeys(context.checkout, signer);
    const wanted = name === undefined || isObjectId(name) ? name : await resolveName(context.store, name);
    let code = 0;
    for (const { record, envelope } of readEnvelopeFile(
      context.caller.read(file),
      file,
      parseRecordSignature,
    )) {
      const trust =
        (wanted ?? record) === record
          ? trustIn(signatoriesOf(envelope, trusted), trusted)
          : ({ code: "other_record", reason: `it is not ${wanted}` } as const);
      const ok = trust.code === "trusted";
      context.out.result(
        { ok, record, ...trust },
        `${record} ${trust.code} ${ok ? trust.signer.name : trust.reason}`,
      );
      if (!ok) code = 1;
    }
    return code;
  },
});
