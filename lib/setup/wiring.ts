import type { Environment } from "../base/child-process.ts";
import type { Client } from "./clients/client.ts";
import { Draft, targetOf } from "./draft.ts";
import { type Claim, type Installed, type Ledger, readLedger, settleLedger, writeLedger } from "./ledger.ts";
import { partsWithRules } from "./local-files.ts";
import { type Part, partId } from "./part.ts";
import type { Place } from "./place.ts";

/** Changes to clients' settings and to the ledger, worked out in memory and then saved together. */
export class Wiring {
  readonly draft = new Draft();
  readonly ledger: Ledger;
  readonly #env: Environment;
  #hasAdded = false;

  constructor(env: Environment) {
    this.#env = env;
    this.ledger = readLedger(env);
  }

  recordOf(part: Part): Installed | undefined {
    return this.ledger.installed.find((each) => partId(each.part) === partId(part));
  }

  /** `store` names the `quickstart` that asks, if one does. */
  add(client: Client, place: Place, store?: string): void {
    for (const part of partsWithRules(client, place)) {
      let record = this.recordOf(part);
      if (!record) {
        // Entries with no record came another way, as with synced dotfiles, and no `uninstall` owns them.
        const claims = this.draft.entries(part, {}).length > 0 ? [{ client: client.name }] : [];
        record = { part, project: place.project, traces: {}, claims, time: 0 };
        this.ledger.installed.push(record);
      }
      const traces = this.draft.put(part, record.traces);
      if (traces) Object.assign(record, { part, traces, time: Date.now() });
      if (!record.claims.some((claim) => claim.client === client.name && claim.store === store))
        record.claims.push({ client: client.name, store });
    }
    this.#hasAdded = true;
  }

  /** Drops the claims that match, and takes out each part that has none left. */
  release(matches: (claim: Claim, record: Installed) => boolean): void {
    for (const record of this.ledger.installed.toReversed()) {
      record.claims = record.claims.filter((claim) => !matches(claim, record));
      if (record.claims.length > 0) continue;
      this.draft.take(record.part, record.traces, this.ledger.made.includes(targetOf(record.part.path)));
    }
    this.ledger.installed = this.ledger.installed.filter(({ claims }) => claims.length > 0);
  }

  /** Takes out Skein's entries for a client, whoever asked for them and whether or not they are on record. */
  remove(client: Client, place: Place): void {
    this.release((claim, { project }) => claim.client === client.name && project === place.project);
    for (const part of partsWithRules(client, place))
      if (!this.recordOf(part)) this.draft.take(part, {}, false);
  }

  /** The ledger never knows less than the files hold, so a run that is killed can be repeated or taken back. */
  save(): void {
    this.draft.checkWritable();
    if (this.#hasAdded) {
      this.ledger.made.push(...this.draft.created);
      writeLedger(this.#env, this.ledger);
    }
    this.draft.write();
    settleLedger(this.#env, this.ledger);
  }
}
