// Without a daemon's answer, every command and hook does the work itself in silence.
import * as assert from "uvu/assert";
import { daemonStatus } from "../../lib/daemon/control.ts";

/** Adds to a contender the check that the daemon of `store` ran its timed call, or that there is none. */
export function checkingDaemon(contender, sandbox, store, isServed) {
  let startedAt = 0;
  return {
    ...contender,
    run(prepared) {
      startedAt = Date.now();
      return contender.run(prepared);
    },
    async after(result, prepared) {
      const status = await daemonStatus({ directory: store }, sandbox.env);
      if (isServed) assert.ok(status?.servedAt > startedAt, `${contender.name}: the daemon did not run it`);
      else assert.is(status, undefined, `${contender.name}: a daemon is running`);
      await contender.after(result, prepared);
    },
  };
}
