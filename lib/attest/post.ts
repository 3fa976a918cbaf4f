import { SkeinError } from "../base/errors.ts";
import { plainLine } from "../base/text.ts";
import type { Attestation } from "../evidence/attestation.ts";
import { type KeptComment, keepComment } from "../forge/comments.ts";
import { type Forge, nameOfRequest, type PullRequest } from "../forge/forge.ts";
import { renderComment } from "./comment.ts";

export interface Posted {
  pullRequest: number;
  comments: { attestation: string; check: string; outcome: KeptComment["outcome"]; url: string }[];
}

/** One comment for each attestation, on the request whose head they are about. Posting again adds nothing. */
export async function postAttestations(
  forge: Forge,
  attestations: readonly Attestation[],
  number: number | undefined,
): Promise<Posted> {
  const [commit, ...others] = new Set(attestations.map(({ receipt }) => receipt.subject.gitCommit));
  if (!commit || others.length > 0)
    throw new SkeinError("bad_input", "the attestations must all be about one Git commit");
  const request = number === undefined ? await requestAt(forge, commit) : await forge.pullRequest(number);
  const name = nameOfRequest(forge.address.kind, request.number);
  if (request.head !== commit) {
    const heads = `is at ${request.head?.slice(0, 12) ?? "no commit"}, not at the attested ${commit.slice(0, 12)}`;
    throw new SkeinError("stale", `${name} ${heads}; nothing was posted`, {
      hint: "push that commit, or run `skein attest run` on the request's head",
    });
  }
  const comments: Posted["comments"] = [];
  for (const attestation of attestations) {
    const { comment, outcome } = await keepComment(forge, request, renderComment(attestation));
    const { digest, receipt } = attestation;
    comments.push({ attestation: digest, check: receipt.check, outcome, url: plainLine(comment.url, 500) });
  }
  return { pullRequest: request.number, comments };
}

async function requestAt(forge: Forge, commit: string): Promise<PullRequest> {
  const found = (await forge.pullRequests({ state: "open" })).filter(({ head }) => head === commit);
  if (found.length === 1) return found[0]!;
  if (found.length === 0)
    throw new SkeinError("not_found", `no open request has ${commit.slice(0, 12)} as its head`, {
      hint: "push the commit and open one; the forge may take a moment to notice a push",
    });
  const names = found.map(({ number }) => nameOfRequest(forge.address.kind, number)).join(" and ");
  throw new SkeinError("ambiguous", `${commit.slice(0, 12)} is the head of ${names}`, {
    hint: "choose one with --pr",
  });
}
