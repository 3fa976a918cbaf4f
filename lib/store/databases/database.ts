import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import type { Collector } from "../gc/collector.ts";
import type { ObjectStore } from "../objects/object-store.ts";
import type { BackendView, RawEvent, StateBackend } from "../state/backend.ts";

export interface DatabaseBackend extends StateBackend {
  /** A view, with the cursor of the last event that it reflects. */
  viewAtCursor<Result>(read: (view: BackendView, cursor: number) => Promise<Result>): Promise<Result>;
  /** Stores events from a backup as they were, and moves the cursor. Nothing else may be writing. */
  loadEvents(events: readonly RawEvent[], cursor: number): Promise<void>;
  /** Drops the events before the first that is as new as `time`, and returns how many. */
  dropEvents(time: number): Promise<number>;
}

/** One repository's State and objects, or a hub's own. */
export interface Space {
  backend: DatabaseBackend;
  objects: ObjectStore;
  collector: Collector;
}

/** Where a hub keeps its spaces. */
export interface Database {
  /** Creates the space if it is new. A name is small letters, digits and hyphens. */
  space(name: string): Promise<Space>;
  /** Deletes all that the space holds. It may be repeated. */
  remove(name: string): Promise<void>;
  close(): Promise<void>;
}

/** Each space is opened once, since its updates must take turns. */
export class OpenSpaces {
  readonly #open: (name: string) => Promise<Space>;
  readonly #spaces = new Map<string, Promise<Space>>();

  constructor(open: (name: string) => Promise<Space>) {
    this.#open = open;
  }

  async get(name: string): Promise<Space> {
    if (!/^[a-z0-9-]{1,64}$/.test(name))
      throw new SkeinError("bad_input", `${quoted(name)} cannot name a space`);
    if (!this.#spaces.has(name)) {
      const opening = this.#open(name);
      this.#spaces.set(name, opening);
      opening.catch(() => this.#spaces.delete(name));
    }
    return this.#spaces.get(name)!;
  }

  /** Lets go of a space once its updates have ended. */
  async drop(name: string): Promise<void> {
    const { backend, objects } = await this.get(name);
    this.#spaces.delete(name);
    await backend.close();
    objects.close();
  }

  async close(): Promise<void> {
    for (const opened of await Promise.allSettled(this.#spaces.values())) {
      if (opened.status === "rejected") continue;
      await opened.value.backend.close();
      opened.value.objects.close();
    }
  }
}
