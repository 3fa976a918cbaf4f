import { randomBytes } from "node:crypto";
import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import type { Verdict } from "../../evidence/gate/verdict.ts";
import { isPerson } from "../../operation/actor.ts";
import { perform } from "../../operation/context.ts";
import { validate } from "../../operation/request.ts";
import { OPERATION_ID, once, sharedOperation } from "../../operation/shared.ts";
import { NAME } from "../../operation/user-json.ts";
import { consentOf, requireConsent, SIGNATURE_FIELDS, signStatement } from "../consent.ts";
import { transactPlanned } from "../planned.ts";
import {
  type ApprovalRow,
  approvals,
  CHANGE_FIELD,
  checkOpen,
  emitChangeEvent,
  latestApprovals,
  MOST_APPROVALS,
  putApproval,
  requireChange,
} from "./changes.ts";
import { checkSubject, checkUnchanged, SUBJECT_FENCES } from "./fences.ts";
import { fillChange } from "./here.ts";
import { type ApprovalView, showChange, viewOfApproval } from "./show.ts";
import { approvalStatement, bindingOf, checkSubstance, inspectionOf, judge, standingOf } from "./standing.ts";

export interface Approved extends ApprovalView {
  change: string;
  target: string;
  revision: string;
  inspection: string;
  verdict: Verdict;
}

export const approveChange = sharedOperation({
  name: "change approve",
  summary: "Show a change, and approve exactly that for one landing",
  role: "reviewer",
  input: {
    change: CHANGE_FIELD,
    ...SIGNATURE_FIELDS,
    approvalId: { type: "string", value: "ID", help: "call the approval this; a repeat returns the first" },
    ...SUBJECT_FENCES,
  },
  async prepare(context, input) {
    const { change } = await fillChange(context, input);
    const { key, approvalId = newApprovalId() } = input;
    if (key === undefined) return { change };
    const shown = input.inspection === undefined ? await perform(context, showChange, { change }) : undefined;
    const inspection = input.inspection ?? shown!.inspection;
    const signed = signStatement(context, key, approvalStatement(inspection ?? "", approvalId));
    return { change: shown?.change ?? change, inspection, approvalId, key: undefined, ...signed };
  },
  decide(context, input): Promise<Approved> {
    const { store, actor } = context;
    return transactPlanned(store, undefined, async () => {
      const id = validate(NAME, input.approvalId ?? newApprovalId(), "the approval's id");
      const standing = await standingOf(store, input.change);
      const { change, proposal, place, policy } = standing;
      checkOpen(change);
      checkSubject(standing, input);
      checkApprovable({ ...proposal, verdict: judge(standing) });
      const binding = bindingOf(proposal, place);
      const inspection = inspectionOf(binding);
      const consent = consentOf(context, input);
      requireConsent(
        `approving change ${change.id}`,
        consent,
        approvalStatement(inspection, id),
        policy.approval,
      );
      if (consent.method === "terminal" && input.inspection === undefined)
        throw new SkeinError("usage", "a confirmed approval must name the inspection that was shown");

      return async (tx) => {
        await checkUnchanged(tx, standing);
        const given = await approvals.list(tx, [change.id, change.version]);
        const earlier = given.find(({ value }) => value.id === id)?.value;
        const isRepeat = earlier?.state === "open" && inspectionOf(earlier.binding) === inspection;
        if (earlier && !(isRepeat && earlier.key === consent.key && earlier.method === consent.method))
          throw new SkeinError("operation_reused", `the approval ${id} has been given before`, {
            hint: "give each approval its own id",
          });
        if (!earlier && given.length >= MOST_APPROVALS)
          throw new SkeinError("limit", `one version of a change takes at most ${MOST_APPROVALS} approvals`);
        const approval: ApprovalRow = earlier ?? { id, ...consent, binding, state: "open", time: tx.now };
        if (!earlier) {
          putApproval(tx, approval);
          emitChangeEvent(tx, change, "approve", actor);
        }
        const verdict = judge({ ...standing, approvals: await latestApprovals(tx, change.id) });
        const subject = { change: change.id, target: proposal.target, revision: proposal.revision!.id };
        return { ...viewOfApproval(approval), ...subject, inspection, verdict };
      };
    });
  },
});

function newApprovalId(): string {
  return randomBytes(8).toString("hex");
}

/** Checks may still be to come, but nobody can approve what is not all there. */
export function checkApprovable(
  change: Parameters<typeof checkSubstance>[0] & { verdict?: Verdict | undefined },
): void {
  checkSubstance(change);
  const gap = change.verdict?.requirements.find(({ kind }) => kind === "input");
  if (!gap) return;
  throw new SkeinError("refused", `change ${change.change} cannot be approved: ${gap.reason}`, {
    hint: `${gap.next}, with \`skein change amend ${change.change} ${gap.code === "outside_scope" ? "--scope PATTERN" : "--withdraw"}\``,
  });
}

export const revokeApproval = sharedOperation({
  name: "change revoke",
  summary: "Take back the approvals of a change",
  role: "reviewer",
  input: {
    change: CHANGE_FIELD,
    approvalId: { type: "string", value: "ID", help: "take back only this approval" },
    operationId: OPERATION_ID,
  },
  prepare: fillChange,
  decide: ({ store, actor }, { operationId, ...input }) =>
    store.state.transact(
      async (tx) => {
        const change = await requireChange(tx, input.change);
        checkOpen(change);
        if (!isPerson(actor)) throw new SkeinError("refused", "only a person can take back an approval");
        const { approvalId: wanted } = input;
        const chosen = (await latestApprovals(tx, change.id)).filter(
          ({ id, state }) => state === "open" && id === (wanted ?? id),
        );
        if (chosen.length === 0) {
          const which = wanted === undefined ? "" : ` ${quoted(wanted)}`;
          throw new SkeinError("not_found", `change ${change.id} has no approval${which} to take back`);
        }
        for (const approval of chosen) putApproval(tx, { ...approval, state: "revoked" });
        emitChangeEvent(tx, change, "revoke", actor);
        return { change: change.id, revoked: chosen.map(({ id }) => id) };
      },
      once(operationId, ["change revoke", input]),
    ),
});
