import { GitHubStandIn } from "./github.ts";
import { GitLabStandIn } from "./gitlab.ts";

export const STAND_INS = { GitHub: GitHubStandIn, GitLab: GitLabStandIn };

/** Runs skein without blocking the stand-in, which shares this process. */
export function call(checkout, ...args) {
  return checkout.startSkein(args).done;
}

/** The JSON result of a command that must end with `status`. */
export async function callJson(checkout, args, status = 0) {
  const result = await call(checkout, "--json", ...args);
  if (result.status !== status)
    throw new Error(`skein ${args.join(" ")} ended with ${result.status}\n${result.stdout}${result.stderr}`);
  return JSON.parse(result.stdout || result.stderr);
}
