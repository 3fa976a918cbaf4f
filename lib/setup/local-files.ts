// Project settings name paths on one machine. Without Git, a checkpoint would take them like any other file.
import { join, relative } from "node:path";
import { SkeinError } from "../base/errors.ts";
import { parentOf } from "../base/paths.ts";
import { displayPath } from "../base/text.ts";
import { loadTrackedFiles } from "../source/base-files.ts";
import type { Location } from "../source/checkout.ts";
import { SKEIN_IGNORE } from "../source/ignore-rules.ts";
import { openStore } from "../store/store.ts";
import type { Client } from "./clients/client.ts";
import { targetOf } from "./draft.ts";
import type { Part } from "./part.ts";
import { hasStore, type Place } from "./place.ts";

/** The files of the project that a client's settings go to, links followed. */
function localFiles(client: Client, place: Place): string[] {
  if (!place.takesEveryFile) return [];
  const paths = client.parts(place).map(({ path }) => relative(place.project!, targetOf(path)));
  return [...new Set(paths)].filter((path) => !path.startsWith("../"));
}

/** A client's parts, after the rules that keep them out of checkpoints. */
export function partsWithRules(client: Client, place: Place): Part[] {
  const rules = localFiles(client, place).map(
    (path): Part => ({
      path: join(place.project!, SKEIN_IGNORE),
      what: "ignore rule",
      format: "ignore-rule",
      content: `/${path.replace(/[\\*?[ ]/g, "\\$&")}`,
    }),
  );
  return [...rules, ...client.parts(place)];
}

/** No rule leaves out a file that the workspace's base holds. */
export async function refuseSharedFiles(
  clients: readonly Client[],
  place: Place,
  { storeDirectory, checkout }: Location,
): Promise<void> {
  if (!place.takesEveryFile || !hasStore(storeDirectory)) return;
  const store = openStore(storeDirectory);
  try {
    const tracked = await loadTrackedFiles(store, checkout);
    for (const path of clients.flatMap((client) => localFiles(client, place))) {
      await tracked.load?.(parentOf(path));
      if (!tracked.has(path)) continue;
      throw new SkeinError(
        "refused",
        `${displayPath(path)} is in the workspace's base, so a checkpoint would take this machine's settings`,
        { hint: "leave out --project; nothing was changed" },
      );
    }
  } finally {
    store.objects.close();
  }
}
