import type { ObjectId } from "../../../objects-format/object.ts";
import { SkeinError } from "../../base/errors.ts";
import { requiredCommands } from "../../evidence/gate/coverage.ts";
import type { Receipt } from "../../evidence/receipt.ts";
import { recipeRecords } from "../../evidence/recipe.ts";
import type { RunListeners } from "../../evidence/run/run-commands.ts";
import { runRecipe } from "../../evidence/run/run-recipe.ts";
import { perform } from "../../operation/context.ts";
import { type OperationContext, operation } from "../../operation/operation.ts";
import type { Skipped } from "../../source/skipped.ts";
import { UNSET_CHECK } from "../policy/landing-policy.ts";
import { showPolicy } from "../policy/policy-operations.ts";
import { CHANGE_FIELD } from "./changes.ts";
import { refreshChange } from "./checkpoint.ts";
import { type ChangeView, showChange } from "./show.ts";
import { checkSubstance } from "./standing.ts";

const OUTPUT_CHARACTERS = 4000;

export interface CheckRun extends Pick<Receipt, "check" | "outcome" | "reason"> {
  receipt: ObjectId;
  isReused: boolean;
  /** The end of what it printed, unless it passed. */
  output: string | undefined;
}

export interface Checked extends ChangeView {
  runs: CheckRun[];
  isHere: boolean;
  skipped: Skipped[];
}

export const checkChange = operation({
  name: "change check",
  summary: "Take a change's files, merge them onto its target, and run the required checks on the result",
  role: "contributor",
  input: {
    change: CHANGE_FIELD,
    again: { type: "boolean", help: "run the checks even if there are receipts for these files" },
  },
  run: (context, { change, again }) => refreshAndCheck(context, change, again, {}),
});

export async function refreshAndCheck(
  context: OperationContext,
  named: string | undefined,
  again: boolean,
  listeners: RunListeners,
): Promise<Checked> {
  const { change, isHere, skipped } = await refreshChange(context, named);
  return { ...(await runChecks(context, change, again, listeners)), isHere, skipped };
}

/** Runs what the target's policy names, whatever the change's own files say, on the tree that would land. */
export async function runChecks(
  context: OperationContext,
  change: string,
  again: boolean,
  listeners: RunListeners,
): Promise<ChangeView & { runs: CheckRun[] }> {
  const view = await perform(context, showChange, { change });
  checkSubstance(view);
  const { policy, repository } = await showPolicy.run(context, view);
  const paths = view.files.map(({ path }) => path);
  const runs: CheckRun[] = [];
  for (const { name, recipe: digest, commands } of policy.checks) {
    const { code } =
      view.verdict?.requirements.find((each) => each.kind === "check" && each.name === name) ?? {};
    if (code === "exempt" || (code === "passed" && !again) || listeners.signal?.aborted) continue;
    if (digest === UNSET_CHECK.recipe)
      throw new SkeinError("pending", `nothing says how to check a change to ${view.target}`, {
        hint: "have a person name the command, as in `skein policy set -- make test`",
      });
    const { id, receipt, isReused, logs } = await runRecipe(context, {
      ...listeners,
      name,
      recipe: await recipeRecords.read(context.store.objects, digest),
      subject: { repository, tree: view.tree },
      requiredCommands: requiredCommands(commands, policy, paths),
      maxAgeMs: policy.maxAgeMs,
      again,
    });
    const { outcome, reason } = receipt;
    const output = outcome === "passed" ? undefined : logs.at(-1)?.text.slice(-OUTPUT_CHARACTERS);
    runs.push({ check: name, outcome, reason, receipt: id, isReused, output });
  }
  return { ...(runs.length > 0 ? await perform(context, showChange, { change }) : view), runs };
}
