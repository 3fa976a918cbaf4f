// What the rules on one machine need from a hub. Each answer is undefined if the hub could not give it.
import type { ActorId } from "../../operation/actor.ts";
import type { Finding, Intender, Rival } from "../findings.ts";
import type { Announcement } from "../holds.ts";

/** What the hub adds to this store's knowledge of one file. */
export interface Company {
  rivals: Rival[];
  intenders: Intender[];
  /** The holders that have handed the file over to the actor. */
  yielded: ActorId[];
}

/** By path. */
export type Meeting = ReadonlyMap<string, Company>;

export type Foresight = Pick<Announcement, "before" | "after" | "isForeseen" | "isUnstored">;

export const COLLISION_TYPES = ["edit-refused", "edit-repeated", "command-collided"] as const;
export type CollisionType = (typeof COLLISION_TYPES)[number];

export interface Team {
  /** Why the hub did not answer. */
  readonly failure: string | undefined;
  look(paths: readonly string[]): Promise<Meeting | undefined>;
  /** Takes holds at the hub as it looks, so that of two racing edits the later finds the earlier. */
  announce(edits: ReadonlyMap<string, Foresight>): Promise<Meeting | undefined>;
  /** Returns the findings with what became of asking their holders. */
  collide(type: CollisionType, findings: readonly Finding[]): Promise<Finding[] | undefined>;
  /** Shares the session's new intent, and returns who is there on other machines. */
  intend(
    task: string | undefined,
    paths: readonly string[],
  ): Promise<{ overlaps: Finding[]; similar: { actor: ActorId; task: string }[] } | undefined>;
  /** Brings the hub's copy of the session up to date. */
  share(): Promise<void>;
  end(): Promise<void>;
}

export function rivalsWith(local: Rival[], company: Company | undefined): Rival[] {
  if (!company) return local;
  return [...local.filter(({ holder }) => !company.yielded.includes(holder)), ...company.rivals];
}
