import type { Fields, Input } from "../operation/fields.ts";
import type { State } from "../store/state/state.ts";
import type { HubServices } from "./connections.ts";
import type { Token } from "./tokens.ts";

export interface TeamContext {
  hub: HubServices;
  /** The hub's own, apart from any repository's. */
  state: State;
  /** The caller's login. */
  login: Token;
  isAdministrator: boolean;
}

/** An operation on a hub's members, repositories and tokens. It takes a login, and runs only in a hub. */
export interface TeamOperation<Declared extends Fields = Fields, Result = unknown> {
  name: string;
  summary: string;
  role: "member" | "administrator";
  /** It may take minutes. */
  isSlow?: true;
  input: Declared;
  decide(context: TeamContext, input: Input<Declared>): Promise<Result>;
}

export function teamOperation<const Declared extends Fields, Result>(
  declaration: TeamOperation<Declared, Result>,
): TeamOperation<Declared, Result> {
  return declaration;
}
