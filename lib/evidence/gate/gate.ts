import { SkeinError } from "../../base/errors.ts";
import { displayPath, listSome, quoted } from "../../base/text.ts";
import { type ApprovalQuestion, judgeApprovals } from "./approvals.ts";
import { type CheckQuestion, judgeCheck } from "./checks.ts";
import { type Requirement, type Verdict, worstOf } from "./verdict.ts";

export type GateInput = CheckQuestion &
  ApprovalQuestion & {
    /** Required inputs that are unknown, and declared omissions. */
    unknowns?: readonly string[] | undefined;
    /** The changed paths that the contract does not cover. */
    strayPaths?: readonly string[] | undefined;
  };

/** The one decision: pure, and the same for landing, Stop hooks, CI and handoffs. */
export function gate(input: GateInput): Verdict {
  const { subject, policy, unknowns = [], strayPaths = [] } = input;
  if (!subject.tree && !subject.gitCommit)
    throw new SkeinError("bad_input", "the gate's subject names neither a tree nor a commit");
  const requirements = [
    ...unknowns.map(unknownInput),
    ...(strayPaths.length > 0 ? [outsideScope(strayPaths)] : []),
    ...policy.checks.map((check) => judgeCheck(check, input)),
    ...(policy.approval?.count ? [judgeApprovals(policy.approval, input)] : []),
  ];
  return { status: worstOf(requirements), requirements };
}

function unknownInput(name: string): Requirement {
  const reason = `${quoted(name)} is unknown or left out`;
  const next = "supply it, or have a person withdraw it";
  return { kind: "input", name: "input", status: "pending", code: "unknown_input", reason, next, basis: [] };
}

function outsideScope(paths: readonly string[]): Requirement {
  const reason = `it changes ${listSome(paths.map(displayPath))}, outside its scope`;
  const next = "undo that, or have a person widen the scope";
  return { kind: "input", name: "scope", status: "fail", code: "outside_scope", reason, next, basis: [] };
}
