import { type AttestRequest, attestHead } from "../attest/attest-head.ts";
import { attestationLines } from "../attest/attestation-text.ts";
import { SkeinError } from "../base/errors.ts";
import { checkOutputPlace, type OutputKind, writeOutputFile } from "../base/output-file.ts";
import { STATUS_EXIT_CODES } from "../evidence/gate/verdict.ts";
import type { CommandContext } from "./command.ts";
import { printHeadVerdict } from "./print/attest.ts";

const ATTESTATIONS: OutputKind = {
  what: "a file of attestations",
  mode: 0o666,
  recognises: (start) => start.toString().startsWith('{"payload'),
};

export async function runAndSign(
  context: Omit<CommandContext, "options">,
  request: AttestRequest,
): Promise<number> {
  const { out, caller } = context;
  const { output } = request;
  if (output === "-" && out.isJson) throw new SkeinError("usage", "-o - and --json cannot be used together");
  if (output && output !== "-") checkOutputPlace(output, ATTESTATIONS);
  const controller = new AbortController();
  process.once("SIGINT", () => controller.abort());
  const { attested, verdict } = await attestHead(context, {
    ...request,
    signal: controller.signal,
    onStart: ({ argv }) => out.note(`$ ${argv.join(" ")}`),
    onOutput: (chunk) => void caller.write(2, chunk),
    onRemark: (text) => out.note(text),
  });

  const lines = attestationLines(attested.map(({ attestation }) => attestation));
  if (output === "-") out.write(lines);
  else if (output) await writeOutputFile(output, ATTESTATIONS, async (write) => write(Buffer.from(lines)));
  const attestations = attested.map(
    ({
      attestation: {
        digest,
        receipt: { check, outcome },
      },
      receipt,
      isReused,
    }) => {
      return { digest, check, outcome, receipt, isReused };
    },
  );
  if (out.isJson) out.json({ ...verdict, attestations });
  else if (output !== "-") {
    for (const { digest, check, outcome, isReused } of attestations)
      out.line(
        `Signed ${digest.slice(0, 12)}: ${check} ${outcome}${isReused ? ", in an earlier run on the same files" : ""}`,
      );
    printHeadVerdict(out, verdict);
    if (attestations.length > 0 && !output)
      out.line(
        "`skein attest post` puts it on a pull request, and `skein attest push` in the remote's notes.",
      );
  }
  return STATUS_EXIT_CODES[verdict.status];
}
