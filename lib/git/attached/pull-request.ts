import { isKind } from "../../base/errors.ts";
import { plainLine } from "../../base/text.ts";
import { type Forge, nameOfRequest, type PullRequest, type PullRequestText } from "../../forge/forge.ts";
import type { OperationContext } from "../../operation/operation.ts";
import { type Attachment, update } from "./attachment.ts";
import { ended, uncertain } from "./observe.ts";

export interface RequestWishes extends PullRequestText {
  /** The commit's, which gives a new request whatever text was not asked for. */
  message: string;
  isDraft: boolean;
}

/** The attachment's request. One that was opened by hand, or whose answer was lost, becomes that now. */
export async function findRequest(
  context: OperationContext,
  attachment: Attachment,
  forge: Forge,
): Promise<PullRequest | undefined> {
  const { request, branch, target, tip, isRequestUncertain } = attachment;
  if (request) return forge.pullRequest(request.number);
  const found = (await forge.pullRequests({ state: "all", branch })).findLast(
    ({ state, base, head }) =>
      base === target && (state === "open" || (isRequestUncertain && head === tip?.commit)),
  );
  if (found) await remember(context, attachment, found);
  return found;
}

/** Refuses to go on from a request that is over, or that may exist unseen. */
export function checkOpen(
  { name, isRequestUncertain }: Attachment,
  forge: Forge,
  request: PullRequest | undefined,
): void {
  if (isRequestUncertain) throw uncertain(name, "a request was asked for, and has not been seen to open");
  if (request && request.state !== "open")
    throw ended(name, `${nameOfRequest(forge.address.kind, request.number)} is ${request.state}`);
}

export async function openRequest(
  context: OperationContext,
  attachment: Attachment,
  forge: Forge,
  { message, title, body, isDraft }: RequestWishes,
): Promise<void> {
  const [subject, ...rest] = message.trim().split("\n");
  const text = { title: title ?? plainLine(subject!, 240), body: body ?? rest.join("\n").trim() };
  await update(context, attachment, "request", { isRequestUncertain: true });
  try {
    const opened = await forge.createPullRequest({
      ...text,
      base: attachment.target,
      branch: attachment.branch,
      isDraft,
    });
    await remember(context, attachment, opened);
  } catch (error) {
    if (!isKind(error, "pending")) {
      await update(context, attachment, "request", { isRequestUncertain: undefined });
      throw error;
    }
    if (!(await findRequest(context, attachment, forge).catch(() => undefined)))
      throw uncertain(
        attachment.name,
        `the branch is pushed, and the request may not be open: ${error.message}`,
      );
  }
}

function remember(
  context: OperationContext,
  attachment: Attachment,
  { number, url }: PullRequest,
): Promise<void> {
  const request = { number, url: plainLine(url, 500) };
  return update(context, attachment, "request", { request, isRequestUncertain: undefined });
}
