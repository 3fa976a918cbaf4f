import type { Link } from "../../objects-format/cbor.ts";
import { KeySpace } from "../store/state/key-space.ts";

/** One store's bundles, oldest first. Each may build on those before it. */
export interface Pushes {
  member: string;
  copy: string;
  /** Of the last. */
  time: number;
  bundles: { number: number; bundle: Link; bytes: number }[];
}

/** In a repository's State, by the sender's name. */
export const pushes = new KeySpace<Pushes>("push");
