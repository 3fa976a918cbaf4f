import QuickLRU from "quick-lru";
import { HttpRefusal } from "./route.ts";

/** How many seconds' worth of requests may come at once. */
const BURST_SECONDS = 5;

/** A steady rate for each caller, with room for a burst. */
export class RateLimit {
  readonly #perSecond: number;
  /** When each caller's requests so far would have been made, had they come evenly. */
  readonly #paidUntil = new QuickLRU<string, number>({ maxSize: 50_000 });

  constructor(perSecond: number) {
    this.#perSecond = perSecond;
  }

  admit(caller: string): void {
    const now = performance.now() / 1000;
    const paidUntil = Math.max(now, this.#paidUntil.get(caller) ?? 0) + 1 / this.#perSecond;
    if (paidUntil - now > BURST_SECONDS)
      throw new HttpRefusal(429, `over ${this.#perSecond} requests a second`);
    this.#paidUntil.set(caller, paidUntil);
  }
}
