import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A file of the installed package. Sources and bundles both sit two levels below its root. */
export function packageFile(...parts: string[]): string {
  return join(import.meta.dirname, "..", "..", ...parts);
}

export function packageVersion(): string {
  return JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version;
}
