import { plural } from "../../base/text.ts";
import { spell } from "../../operation/fields.ts";
import { type ApprovalMethod, type ApprovalRule, controllerOf, findKey } from "../policy.ts";
import type { PublicKey } from "../receipt.ts";
import type { Requirement } from "./verdict.ts";

/** Exactly what was approved. A difference in any field voids the approval. */
export type Binding = Readonly<Record<string, string | number | null>>;

export interface Approval {
  id: string;
  approver: string;
  method: ApprovalMethod;
  /** For the method `key`: whose signature over the binding was verified. */
  key?: PublicKey | undefined;
  binding: Binding;
  state: "open" | "revoked" | "used";
}

export interface ApprovalQuestion {
  binding?: Binding | undefined;
  /** Oldest first. */
  approvals?: readonly Approval[] | undefined;
  /** The command that this caller's user runs to approve. */
  remedies: { approve?: string | undefined };
}

export function judgeApprovals(rule: ApprovalRule, question: ApprovalQuestion): Requirement {
  const { binding, approvals = [], remedies } = question;
  const accepted = new Map<string, string>();
  let refusal: Pick<Requirement, "code" | "reason"> | undefined;
  const counts = (approval: Approval): boolean =>
    !whyVoid(approval, binding) && !!personBehind(approval, rule);
  // Whoever has approved with a key is not a second person at the terminal.
  const signers = new Set(
    approvals.filter((each) => each.method === "key" && counts(each)).map(({ approver }) => approver),
  );
  for (const approval of approvals.filter(
    ({ method, approver }) => method === "key" || !signers.has(approver),
  )) {
    const lapse = whyVoid(approval, binding);
    const person = personBehind(approval, rule);
    if (lapse) refusal = { code: "approval_void", reason: `the last approval ${lapse}` };
    else if (person) accepted.set(person, approval.id);
    else
      refusal = {
        code: "approval_untrusted",
        reason: "the last approval is not of a kind that policy accepts",
      };
  }

  const common = {
    kind: "approval",
    name: "approval",
    basis: [...accepted.values()],
  } as const satisfies Partial<Requirement>;
  if (accepted.size >= rule.count)
    return { ...common, status: "pass", code: "approved", reason: "it is approved" };
  const reason =
    accepted.size > 0
      ? `it has ${accepted.size} of ${plural(rule.count, "approval")}`
      : "nobody has approved it";
  return {
    ...common,
    status: "pending",
    ...((accepted.size === 0 && refusal) || { code: "approval_missing", reason }),
    next: remedies.approve ? `have a person run \`${remedies.approve}\`` : "have a person approve it",
  };
}

function whyVoid({ state, binding: given }: Approval, wanted: Binding | undefined): string | undefined {
  if (state !== "open") return state === "used" ? "has been used" : "was revoked";
  if (!wanted) return "is for something else";
  const field = Object.keys({ ...wanted, ...given }).find((name) => given[name] !== wanted[name]);
  return field && `is for another ${spell(field, "-").replaceAll("-", " ")}`;
}

function personBehind({ method, key, approver }: Approval, rule: ApprovalRule): string | undefined {
  if (!rule.methods.includes(method)) return undefined;
  if (method !== "key") return approver;
  const trusted = findKey(rule.approvers, key);
  return trusted && !trusted.revoked ? controllerOf(trusted) : undefined;
}
