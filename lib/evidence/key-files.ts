// Where private keys lie.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Environment } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import { listIfPresent } from "../base/files.ts";
import { isWithin } from "../base/paths.ts";
import { userDirectory } from "../base/user-directory.ts";
import type { OperationContext } from "../operation/operation.ts";
import { validate } from "../operation/request.ts";
import { NAME } from "../operation/user-json.ts";
import { resolveLinks } from "../source/checkout.ts";

export type KeyPlace = Pick<OperationContext, "env" | "cwd" | "checkout">;

/** `named` is a key's name or, with a slash or `.pem`, its file. Without it: `SKEIN_KEY`, else `default`. */
export function keyFile({ env, cwd }: KeyPlace, named?: string): string {
  const choice = named ?? (env.SKEIN_KEY || "default");
  if (choice.includes("PRIVATE KEY"))
    throw new SkeinError("usage", "a key is chosen by its name or its file, never by its content");
  if (isPath(choice)) return resolve(cwd, choice);
  return join(keyDirectory(env), `${validate(NAME, choice, "the key's name")}.pem`);
}

/** The real paths that hold the caller's keys: the directory, what it links to, and the files chosen by path. */
export function keyPaths({ env, cwd }: KeyPlace, named?: string): string[] {
  const hasHome = [env.XDG_CONFIG_HOME, env.HOME].some((path) => path?.startsWith("/"));
  const directory = hasHome ? keyDirectory(env) : undefined;
  const own = directory ? listIfPresent(directory).map((name) => join(directory, name)) : [];
  const chosen = [named, env.SKEIN_KEY].flatMap((each) => (each && isPath(each) ? resolve(cwd, each) : []));
  const found = [...(own.length > 0 ? [directory!, ...own] : []), ...chosen].filter(existsSync);
  const real = [...new Set(found.map(resolveLinks))];
  return real.filter((path) => !real.some((other) => other !== path && isWithin(path, other)));
}

function keyDirectory(env: Environment): string {
  return join(userDirectory(env, "XDG_CONFIG_HOME"), "keys");
}

function isPath(choice: string): boolean {
  return choice.includes("/") || choice.endsWith(".pem");
}
