import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { OperationContext } from "../../operation/operation.ts";
import { resolveLinks } from "../../source/checkout.ts";
import type { LocalStore } from "../../store/store.ts";

/** The Git directory that the store lies in, if it does. */
export function homeOf({ directory }: LocalStore): string | undefined {
  const parent = dirname(directory);
  return basename(directory) === "skein" && existsSync(`${parent}/HEAD`) ? parent : undefined;
}

/** A tied branch is in the store's own repository, whichever one the command is run in. */
export function atHome(context: OperationContext): OperationContext {
  const { store, checkout } = context;
  const home = homeOf(store);
  if (!home || !checkout.git || resolveLinks(checkout.git.commonDirectory) === resolveLinks(home))
    return context;
  return Object.create(context, { checkout: { value: { ...checkout, git: undefined } } });
}
