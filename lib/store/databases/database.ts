import { SkeinError } from "../../base/errors.ts";
import { quoted } from "../../base/text.ts";
import type { ObjectStore } from "../objects/object-store.ts";
import type { StateBackend } from "../state/backend.ts";

/** One repository's State and objects, or a hub's own. */
export interface Space {
  backend: StateBackend;
  objects: ObjectStore;
}

/** Where a hub keeps its spaces. */
export interface Database {
  /** Creates the space if it is new. A name is small letters, digits and hyphens. */
  space(name: string): Promise<Space>;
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

  async close(): Promise<void> {
    for (const opened of await Promise.allSettled(this.#spaces.values())) {
      if (opened.status === "rejected") continue;
      await opened.value.backend.close();
      opened.value.objects.close();
    }
  }
}
