import { isKind, SkeinError } from "../base/errors.ts";
import type { Comment, Forge, PullRequest } from "./forge.ts";

export interface KeptComment {
  comment: Comment;
  outcome: "created" | "edited" | "unchanged";
}

// Forges change line ends and trim the text.
const asStored = (body: string): string => body.replaceAll("\r\n", "\n").trim();
const firstLine = (body: string): string => asStored(body).split("\n", 1)[0]!;

/** Leaves one comment of the token's own with this body. Its first line is what finds an earlier one. */
export async function keepComment(forge: Forge, request: PullRequest, body: string): Promise<KeptComment> {
  const viewer = await forge.viewer();
  const findOwn = async (): Promise<Comment | undefined> =>
    (await forge.comments(request)).find(
      (each) => each.author?.id === viewer.id && firstLine(each.body) === firstLine(body),
    );
  const earlier = await findOwn();
  if (earlier && asStored(earlier.body) === asStored(body)) return { comment: earlier, outcome: "unchanged" };
  const outcome = earlier ? "edited" : "created";
  try {
    const written = earlier
      ? forge.editComment(request, earlier.id, body)
      : forge.createComment(request, body);
    return { comment: await written, outcome };
  } catch (error) {
    if (!isKind(error, "pending")) throw error;
    const seen = await findOwn().catch(() => undefined);
    if (seen && asStored(seen.body) === asStored(body)) return { comment: seen, outcome };
    throw new SkeinError("pending", `the comment may not have been written: ${error.message}`, {
      hint: "run this again; it looks for the comment before it writes one",
    });
  }
}
