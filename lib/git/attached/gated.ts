import { verdictError } from "../../evidence/gate/verdict.ts";
import { judgeTree } from "../../evidence/judge-tree.ts";
import { perform } from "../../operation/context.ts";
import type { OperationContext } from "../../operation/operation.ts";
import type { Attachment } from "./attachment.ts";
import type { Files } from "./files.ts";

/** Asks the Gate about the very files to be pushed, by the policy in the target's commit that they rest on. */
export async function requirePass(
  context: OperationContext,
  { base }: Attachment,
  files: Files,
): Promise<void> {
  const verdict = await perform(context, judgeTree, { tree: files.revision.id, base: base.revision.id });
  if (verdict.status !== "pass") throw verdictError("nothing was published", verdict);
}
