import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../base/child-process.ts";
import type { Location } from "../source/checkout.ts";

/** Whose settings are meant. */
export interface Place {
  env: Environment;
  /** The checkout's root for project-level settings; undefined for the user's. */
  project: string | undefined;
  /** The store at hand, if there is one. */
  store: string | undefined;
  /** Set if `project` has no Git, where a person would choose what to commit. */
  takesEveryFile?: boolean;
}

export function hasStore(directory: string): boolean {
  return existsSync(join(directory, "config"));
}

export function placeOf(env: Environment, { storeDirectory, checkout }: Location, project: boolean): Place {
  return {
    env,
    project: project ? checkout.root : undefined,
    store: hasStore(storeDirectory) ? storeDirectory : undefined,
    takesEveryFile: project && !checkout.git,
  };
}
