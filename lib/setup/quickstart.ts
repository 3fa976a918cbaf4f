import type { ObjectId } from "../../objects-format/object.ts";
import type { Environment } from "../base/child-process.ts";
import { SkeinError } from "../base/errors.ts";
import { PERSON } from "../operation/actor.ts";
import { type Location, resolveLinks } from "../source/checkout.ts";
import type { Skipped } from "../source/skipped.ts";
import { createStore } from "../store/create-store.ts";
import { type Connection, connectStore } from "../team/connect.ts";
import { snapshot } from "../timeline/snapshot.ts";
import { type Client, inHome } from "./clients/client.ts";
import type { FileChange } from "./draft.ts";
import { readLedger, withLedgerLock, writeLedger } from "./ledger.ts";
import { refuseSharedFiles } from "./local-files.ts";
import { fingerprintOf } from "./made-store.ts";
import { hasStore, placeOf } from "./place.ts";
import { Wiring } from "./wiring.ts";

export interface QuickstartRequest {
  env: Environment;
  location: Location;
  clients: readonly Client[];
  /** Wires the checkout's settings instead of the user's. */
  project: boolean;
  /** A hub that this machine is signed in to, and the repository to join there. */
  join?: { hub: string; repository: string | undefined } | undefined;
}

export interface QuickstartPlan {
  store: string;
  createsStore: boolean;
  changes: FileChange[];
}

function wire({ env, location, clients, project }: QuickstartRequest): Wiring {
  const wiring = new Wiring(env);
  for (const client of clients) wiring.add(client, placeOf(env, location, project), location.storeDirectory);
  wiring.draft.checkWritable();
  return wiring;
}

export async function planQuickstart(request: QuickstartRequest): Promise<QuickstartPlan> {
  const { storeDirectory: store, checkout } = request.location;
  const createsStore = !hasStore(store);
  if (createsStore && ["/", resolveLinks(inHome(request.env))].includes(checkout.root)) {
    throw new SkeinError("usage", `${checkout.root} is not a project: every file below it would be stored`, {
      hint: "run this in a project, or run `skein init` first if you mean it",
    });
  }
  const { env, location, clients, project } = request;
  await refuseSharedFiles(clients, placeOf(env, location, project), location);
  return { store, createsStore, changes: wire(request).draft.changes };
}

export function quickstart(
  request: QuickstartRequest,
): Promise<QuickstartPlan & { revision: ObjectId; skipped: Skipped[]; connection: Connection | undefined }> {
  const { env, location } = request;
  const { storeDirectory: directory, checkout } = location;
  return withLedgerLock(env, async () => {
    const { store, created } = await createStore(directory);
    const context = { store, checkout, actor: PERSON, cwd: checkout.root, env };
    const { revision, tree, skipped } = await snapshot.run(context, { message: undefined });
    const { join } = request;
    let connection: Connection | undefined;
    try {
      connection = join && (await connectStore(context, join.hub, join.repository));
    } finally {
      // Even if the hub refused, so that `uninstall` knows of the store.
      const ledger = readLedger(env);
      const isOther = (each: { directory: string }): boolean => each.directory !== directory;
      if (created)
        ledger.stores = [
          ...ledger.stores.filter(isOther),
          { directory, tree, fingerprint: fingerprintOf(directory) },
        ];
      if (connection)
        ledger.joined = [...(ledger.joined ?? []).filter(isOther), { directory, hub: connection.hub }];
      if (created || connection) writeLedger(env, ledger);
    }
    // Worked out again, because a running client may have saved its settings since the preview.
    const wiring = wire(request);
    wiring.save();
    return {
      store: directory,
      createsStore: created,
      changes: wiring.draft.changes,
      revision,
      skipped,
      connection,
    };
  });
}
