// OAuth's device flow (RFC 8628), which needs no client secret and no address for the forge to call back.
import * as v from "valibot";
import type { Environment } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import { SECOND } from "../base/units.ts";
import { openForge, webUrlOf } from "./connect.ts";
import type { Account, ForgeAddress } from "./forge.ts";
import { Transport } from "./transport.ts";

/** The least scope that tells whose account it is. */
const ENDPOINTS = {
  github: { begin: "/login/device/code", finish: "/login/oauth/access_token", scope: "" },
  gitlab: { begin: "/oauth/authorize_device", finish: "/oauth/token", scope: "read_user" },
} as const;

const REFUSAL = v.object({ error: v.string(), error_description: v.optional(v.string()) });
const GRANT = v.object({ access_token: v.pipe(v.string(), v.regex(/^[!-~]+$/)) });
const CODE = v.object({
  device_code: v.string(),
  user_code: v.string(),
  verification_uri: v.string(),
  expires_in: v.number(),
  interval: v.optional(v.number(), 5),
});

export interface DeviceCode {
  deviceCode: string;
  /** What the person types at `url`. */
  userCode: string;
  url: string;
  lastsMs: number;
  intervalMs: number;
}

export type Waiting = "authorization_pending" | "slow_down";

export class DeviceFlow {
  readonly #address: ForgeAddress;
  readonly #clientId: string;
  readonly #env: Environment;

  constructor(address: ForgeAddress, clientId: string, env: Environment) {
    this.#address = address;
    this.#clientId = clientId;
    this.#env = env;
  }

  async begin(): Promise<DeviceCode> {
    const { begin, scope } = ENDPOINTS[this.#address.kind];
    const code = await this.#post(begin, { scope }, CODE);
    if (typeof code === "string") throw new SkeinError("limit", "the forge has too many sign-ins in hand");
    return {
      deviceCode: code.device_code,
      userCode: code.user_code,
      url: code.verification_uri,
      lastsMs: code.expires_in * SECOND,
      intervalMs: code.interval * SECOND,
    };
  }

  /** The person's token is used for this one question, and goes no further. */
  async whoAnswered(deviceCode: string): Promise<Account | Waiting> {
    const form = { device_code: deviceCode, grant_type: "urn:ietf:params:oauth:grant-type:device_code" };
    const grant = await this.#post(ENDPOINTS[this.#address.kind].finish, form, GRANT);
    if (typeof grant === "string") return grant;
    return openForge(this.#address, { token: grant.access_token, env: this.#env }).viewer();
  }

  async #post<Value>(
    path: string,
    form: Record<string, string>,
    schema: v.GenericSchema<unknown, Value>,
  ): Promise<Value | Waiting> {
    const url = new URL(webUrlOf(this.#address.kind, this.#address.apiUrl) + path);
    const transport = new Transport(url, { env: this.#env });
    const { status, body } = await transport.send({
      method: "POST",
      url,
      headers: { accept: "application/json", "content-type": "application/x-www-form-urlencoded" },
      body: String(new URLSearchParams({ client_id: this.#clientId, ...form })),
      maxBytes: 64 * 1024,
      timeoutMs: 15 * SECOND,
    });
    if (status === 429) return "slow_down";
    // GitHub refuses with status 200, and GitLab with 400.
    const read = v.safeParse(v.pipe(v.string(), v.parseJson(), v.union([REFUSAL, schema])), body.toString());
    if (!read.success) throw new SkeinError("io", `${url.href} got HTTP ${status}, and no usable answer`);
    if (!v.is(REFUSAL, read.output)) return read.output as Value;
    const { error, error_description: description = error } = read.output;
    if (error === "authorization_pending" || error === "slow_down") return error;
    const hint = ["access_denied", "expired_token"].includes(error)
      ? "run `skein hub login` again"
      : "the hub's OAuth application must exist and allow the device flow";
    throw new SkeinError("refused", `${url.host} refused the sign-in: ${transport.theirText(description)}`, {
      hint,
    });
  }
}
