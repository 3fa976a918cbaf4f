// Two members' clones of one Git remote, each on a machine of its own, joined to the sandbox's hub.
import { TestHub } from "./hub.ts";
import { PROJECT_FILES } from "./landing.ts";

/** `ours` is the administrator's. */
export async function team(sandbox, role = "integrator") {
  const own = sandbox.backing ? undefined : await TestHub.start(sandbox);
  const ours = sandbox.repository(PROJECT_FILES, "store-0");
  if (own) ours.ok("client", "connect");
  const hub = own ?? sandbox.backing.hub;
  ours.sh(
    "git clone -q --bare . ../remote.git; git remote add origin ../remote.git; git push -qu origin main",
  );
  const theirs = hub.machine("second", "--role", role).directory("clone");
  theirs.git("clone", "-q", "../remote.git", ".");
  theirs.ok("init");
  theirs.ok("client", "connect", "--repository", "store-0");
  return { hub, ours, theirs };
}
