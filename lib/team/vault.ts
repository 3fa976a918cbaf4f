import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { SkeinError } from "../base/errors.ts";
import { KeySpace } from "../store/state/key-space.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";

const CIPHER = "aes-256-gcm";
const SHORTEST_KEY = 32;

/** A repository, what the secret is for, and the one server that it may be sent to. */
export type SecretName = readonly [repository: string, use: "forge" | "webhook" | "slack", apiUrl: string];

/** Encrypted, and left out of backups. */
export const secrets = new KeySpace<{ nonce: Uint8Array; text: Uint8Array; tag: Uint8Array }>("secret");

/** Keeps other services' secrets in the hub's State, under a key that is not in it. */
export class Vault {
  readonly #key: Buffer | undefined;

  constructor(key: string | undefined) {
    if (key !== undefined && key.length < SHORTEST_KEY)
      throw new SkeinError("usage", `the hub's key has fewer than ${SHORTEST_KEY} characters`, {
        hint: "make one with `openssl rand -hex 32`",
      });
    this.#key =
      key === undefined ? undefined : Buffer.from(hkdfSync("sha256", key, "", "skein hub secrets", 32));
  }

  put(tx: Transaction, name: SecretName, secret: string): void {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.#requireKey(), nonce).setAAD(Buffer.from(name.join(" ")));
    const text = Buffer.concat([cipher.update(secret), cipher.final()]);
    secrets.put(tx, name.slice(0, 2), { nonce, text, tag: cipher.getAuthTag() });
  }

  async get(state: StateReader, name: SecretName): Promise<string | undefined> {
    const sealed = await secrets.get(state, name.slice(0, 2));
    if (!sealed) return undefined;
    const decipher = createDecipheriv(CIPHER, this.#requireKey(), sealed.nonce, { authTagLength: 16 });
    try {
      decipher.setAAD(Buffer.from(name.join(" "))).setAuthTag(sealed.tag);
      return Buffer.concat([decipher.update(sealed.text), decipher.final()]).toString();
    } catch {
      throw new SkeinError("io", "the secret was stored under another SKEIN_HUB_KEY than this hub's");
    }
  }

  #requireKey(): Buffer {
    if (this.#key) return this.#key;
    throw new SkeinError("refused", "a hub on PostgreSQL needs SKEIN_HUB_KEY to keep a secret", {
      hint: "give every hub the same one, made with `openssl rand -hex 32`",
    });
  }
}
