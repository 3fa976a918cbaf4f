import type { Repacked, RepackOptions } from "./repack.ts";

/** The two steps by which any object store is rid of what State does not lead to, while others use it. */
export interface Collector {
  /** Sets apart what is unused, and deletes what has lain so, unread, since `expireAt`. */
  collect(options: RepackOptions): Promise<Repacked>;
  /** Resolves once every write of objects that had begun has ended. */
  drain(): Promise<void>;
}
