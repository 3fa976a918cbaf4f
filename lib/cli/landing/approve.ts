import { type Approved, approveChange, checkApprovable } from "../../landing/change/approve.ts";
import { refreshChange } from "../../landing/change/checkpoint.ts";
import { SUBJECT_FENCES } from "../../landing/change/fences.ts";
import { inspectChange } from "../../landing/change/show.ts";
import { checkFences } from "../../landing/planned.ts";
import { showPolicy } from "../../landing/policy/policy-operations.ts";
import { perform } from "../../operation/context.ts";
import type { Input } from "../../operation/fields.ts";
import { noteUntaken, printChange } from "../print/change.ts";
import { canAsk, confirmed, type Face } from "./ask.ts";

type ApproveInput = Partial<Input<typeof approveChange.input>>;

/** Without a terminal or a key there is nobody to show it to, and the policy has the last word. */
export async function approveCommand(context: Face, input: ApproveInput): Promise<Approved> {
  const { out } = context;
  if (out.isJson || input.signature !== undefined || (input.key === undefined && !canAsk(context)))
    return perform(context, approveChange, input);
  const isFenced = Object.keys(SUBJECT_FENCES).some(
    (fence) => input[fence as keyof ApproveInput] !== undefined,
  );
  if (isFenced) return showAndApprove(context, input);
  const refreshed = await refreshChange(context, input.change);
  noteUntaken(out, refreshed);
  return showAndApprove(context, { ...input, change: refreshed.change });
}

/** Binds what it has shown: if the change moves on while the person reads, the approval fails. */
export async function showAndApprove(context: Face, input: ApproveInput): Promise<Approved> {
  const view = await perform(context, inspectChange, { change: input.change });
  const { change, version, target, inspection } = view;
  const { methods } = (await showPolicy.run(context, view)).policy.approval;
  if (!inspection || (input.key === undefined && !methods.includes("terminal")))
    return perform(context, approveChange, input);
  checkFences(`change ${change}`, { inspection }, input);
  checkApprovable(view);
  printChange(context.out, view, { isAsking: true });
  const question = `Approve version ${version} of change ${change} for ${target}?`;
  const caller = canAsk(context) ? confirmed(context, question) : context;
  return perform(caller, approveChange, { ...input, change, inspection });
}
