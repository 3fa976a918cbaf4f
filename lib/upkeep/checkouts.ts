import { listIfPresent } from "../base/files.ts";
import { withLock } from "../base/lock.ts";
import { type Checkout, checkoutFileName } from "../source/checkout.ts";
import { rootOfCheckout } from "../source/checkout-root.ts";
import { dropStatCaches } from "../store/gc/stat-caches.ts";
import type { LocalStore } from "../store/store.ts";
import { newestEntries } from "../timeline/entries.ts";

/** The checkouts on the timeline that still exist. */
export async function presentCheckouts(store: LocalStore): Promise<Checkout[]> {
  return (await store.state.read((reader) => newestEntries.list(reader))).flatMap(({ parts: [id] }) => {
    const root = rootOfCheckout(store, id!);
    return root ? [{ id: id!, root, git: undefined }] : [];
  });
}

export async function dropCachesOfRemovedCheckouts(store: LocalStore): Promise<void> {
  const present = await presentCheckouts(store);
  dropStatCaches(store.directory, new Set(present.map((checkout) => `stat-${checkoutFileName(checkout)}`)));
}

/** Runs `action` while no snapshot, restore or undo is under way in any checkout. */
export function withAllCheckoutLocks<Result>(
  store: LocalStore,
  action: () => Promise<Result>,
): Promise<Result> {
  const names = listIfPresent(`${store.directory}/locks`).filter((name) => name.startsWith("checkout-"));
  return names.reduce(
    (inner, name) => () =>
      withLock(`${store.directory}/locks/${name}`, { timeoutMs: store.lockTimeoutMs }, inner),
    action,
  )();
}
