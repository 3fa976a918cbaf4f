import { connectForge } from "../../forge/connect.ts";
import { operation } from "../../operation/operation.ts";
import { NAME_FIELD, update, withAttachment } from "./attachment.ts";
import { observe } from "./observe.ts";
import { findRequest } from "./pull-request.ts";
import { withRemote } from "./remote.ts";
import { type AttachmentView, viewOf } from "./status.ts";

export interface Recovered extends AttachmentView {
  /** What had got no answer, if anything. */
  sent: AttachmentView["uncertain"];
  hasArrived: boolean;
}

export const gitRecover = operation({
  name: "git recover",
  summary: "Find out what became of a push or a request that got no answer",
  role: "contributor",
  input: { name: NAME_FIELD },
  run: (context, { name }) =>
    withAttachment(context, name, async (attachment): Promise<Recovered> => {
      const { uncertain: sent } = viewOf(attachment);
      if (sent === "push")
        await withRemote(context, attachment, (remote) => observe(context, attachment, remote));
      if (sent === "request") {
        const { forge } = connectForge(attachment.forge!, attachment.token ?? {}, context.env);
        await findRequest(context, attachment, forge);
      }
      const isLost = sent !== undefined && viewOf(attachment).uncertain === sent;
      if (isLost) {
        const given =
          sent === "push"
            ? { push: { ...attachment.push!, isUncertain: false } }
            : { isRequestUncertain: undefined };
        await update(context, attachment, "recover", given);
      }
      return { ...viewOf(attachment), sent, hasArrived: sent !== undefined && !isLost };
    }),
});
