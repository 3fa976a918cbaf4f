import type { GitRepository } from "../../git/repository.ts";
import { USUAL_TARGET } from "./targets.ts";

/** The one that the remote calls its default, else one with a usual name, else the one that is checked out. */
export function mainBranch(git: GitRepository): string {
  const followed = (ref: string): string =>
    git.attempt(["symbolic-ref", "--quiet", ref]).stdout.toString().trim();
  const remote = followed("refs/remotes/origin/HEAD").replace("refs/remotes/origin/", "");
  const usual = [remote, USUAL_TARGET, "master", "trunk"].find(
    (name) => name && git.lookUp(`refs/heads/${name}`),
  );
  return usual ?? (followed("HEAD").replace("refs/heads/", "") || USUAL_TARGET);
}
