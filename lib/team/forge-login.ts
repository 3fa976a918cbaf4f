import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../base/child-process.ts";
import { isKind, SkeinError } from "../base/errors.ts";
import { plainLine } from "../base/text.ts";
import { SECOND } from "../base/units.ts";
import type { DeviceCode, Waiting } from "../forge/device-flow.ts";
import { hubAddress, pathOf } from "../operation/hub/address.ts";
import { ask } from "../operation/hub/http.ts";
import { anonymousLine, saveSignIn } from "./connect.ts";
import type { SignedIn } from "./sign-in.ts";

const SLOWER_MS = 5 * SECOND;
const MOST_LOST_ANSWERS = 3;

/** Has the hub run its forge's device flow, waits for the person, and saves the sign-in. */
export function logInThroughForge(
  env: Environment,
  address: string,
  via: string | undefined,
  show: (url: string, code: string) => void,
): Promise<{ hub: string; member: string }> {
  const line = anonymousLine(hubAddress(address));
  return saveSignIn(env, line.hub, async () => {
    const code = await ask<DeviceCode>(line, pathOf("hub login begin"), { via });
    show(plainLine(code.url), plainLine(code.userCode));
    const request = { device_code: code.deviceCode, via };
    let intervalMs = Math.max(SECOND, code.intervalMs);
    let lost = 0;
    for (const until = Date.now() + code.lastsMs; Date.now() < until; ) {
      await sleep(intervalMs);
      const answer = await ask<SignedIn | { waiting: Waiting }>(
        line,
        pathOf("hub login finish"),
        request,
      ).catch((error) =>
        isKind(error, "unreachable") && ++lost < MOST_LOST_ANSWERS ? undefined : Promise.reject(error),
      );
      if (answer && "token" in answer) return answer;
      if (answer?.waiting === "slow_down") intervalMs += SLOWER_MS;
    }
    throw new SkeinError("refused", "the code was not entered in time", {
      hint: "run `skein hub login` again",
    });
  });
}
