import type { Fields, Input } from "../../operation/fields.ts";
import type { StateReader } from "../../store/state/transaction.ts";
import { checkFences } from "../planned.ts";
import { EPOCH_FIELD, placeOf } from "../policy/policy-operations.ts";
import { requireTarget, type Target } from "../target/targets.ts";
import { type Change, checkOpen, requireChange, VERSION_FIELD } from "./changes.ts";
import { bindingOf, inspectionOf, type Standing } from "./standing.ts";

/** A person leaves these out. A script says what it has looked at. */
export const SUBJECT_FENCES = {
  inspection: {
    type: "string",
    value: "TOKEN",
    help: "fail unless all is as `inspect` showed with this token",
  },
  version: VERSION_FIELD,
  revision: { type: "string", value: "ID", help: "fail unless the target would become this revision" },
  targetVersion: {
    type: "integer",
    value: "N",
    help: "fail unless it would land on this version of the target",
  },
  epoch: EPOCH_FIELD,
} as const satisfies Fields;

export function checkSubject({ proposal, place }: Standing, expected: Input<typeof SUBJECT_FENCES>): void {
  const { change, changeVersion: version, revision, targetVersion } = proposal;
  const inspection = inspectionOf(bindingOf(proposal, place));
  const actual = { version, revision: revision?.id, targetVersion, epoch: place.epoch, inspection };
  checkFences(`change ${change}`, actual, expected);
}

/** For a transaction that acts on a standing read before it. Returns the change and the target as they are now. */
export async function checkUnchanged(
  state: StateReader,
  standing: Standing,
): Promise<{ change: Change; target: Target }> {
  const change = await requireChange(state, standing.change.id);
  const target = await requireTarget(state, standing.target.name);
  const { epoch, restore } = await placeOf(state, target);
  checkOpen(change);
  checkFences(
    `change ${change.id}`,
    { version: change.version, epoch, restore },
    { ...standing.place, version: standing.change.version },
  );
  return { change, target };
}
