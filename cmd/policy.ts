import { escapeUnprintable } from "../lib/base/text.ts";
import { commandGroup } from "../lib/cli/command.ts";
import { canAsk, confirmed } from "../lib/cli/landing/ask.ts";
import { operationCommand } from "../lib/cli/operation-command.ts";
import { printPolicy } from "../lib/cli/print/target.ts";
import { advancePolicy, showPolicy } from "../lib/landing/policy/policy-operations.ts";
import { adoptDraft, draftPolicy, setPolicy } from "../lib/landing/policy/set-policy.ts";

export default commandGroup({
  name: "policy",
  summary: "Show and change what a change needs in order to land",
  audience: "more",
  subcommands: [
    operationCommand(showPolicy, {
      print({ target, epoch, policy }, out) {
        out.line(`In epoch ${epoch}, a change to ${target} needs:`);
        printPolicy(out, policy);
      },
    }),
    operationCommand(setPolicy, {
      async run(context) {
        const { options, out } = context;
        const draft = await draftPolicy(context, options);
        if (draft.weakenings.length === 0 || !canAsk(context)) return adoptDraft(context, draft, options.key);
        out.line(`A change to ${draft.target} would need:`);
        printPolicy(out, draft.policy);
        out.line(`That is weaker: ${draft.weakenings.map(escapeUnprintable).join("; ")}.`);
        return adoptDraft(confirmed(context, "Change the policy?"), draft, options.key);
      },
      print({ target, epoch, policy, isChanged }, out) {
        out.line(`The policy of ${target} is ${isChanged ? "now at" : "as it was, at"} epoch ${epoch}:`);
        printPolicy(out, policy);
      },
    }),
    operationCommand(advancePolicy, {
      print: ({ target, epoch }, out) =>
        out.line(`The policy of ${target} is now at epoch ${epoch}. Every earlier approval is void.`),
    }),
  ],
});
