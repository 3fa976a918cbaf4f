import { SECOND } from "../../base/units.ts";

/** Bounds the wait where a wake-up was lost with its connection, and lets a follower notice that it is unwanted. */
const LONGEST_SLEEP_MS = 2 * SECOND;

/** Those who wait for a space's next event. They share one promise and one timer. */
export class Wakers {
  #next: Promise<void> | undefined;
  #wake: (() => void) | undefined;

  next(): Promise<void> {
    this.#next ??= new Promise((resolve) => {
      const timer = setTimeout(() => this.wakeAll(), LONGEST_SLEEP_MS);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
    return this.#next;
  }

  wakeAll(): void {
    this.#wake?.();
    this.#next = undefined;
    this.#wake = undefined;
  }
}
