import { stripVTControlCharacters } from "node:util";
import type { Environment } from "../../base/child-process.ts";
import { escapeRegExp } from "../../base/glob.ts";
import { redact } from "../../base/redact.ts";
import { formatSize } from "../../base/units.ts";

const HEAD_BYTES = 64 * 1024;
const TAIL_BYTES = 192 * 1024;
const SECRET_NAME = /TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(KEY|PASS|AUTH|PAT)$/i;
const SHORTEST_HIDDEN = 4;
/** A shorter value is hidden only as a whole word, so that `NODE_ENV=test` spares "latest". */
const SHORTEST_HIDDEN_IN_A_WORD = 8;

/** The start and the end of a command's output, in bounded memory. */
export class KeptOutput {
  #head = Buffer.alloc(0);
  #tail: Uint8Array[] = [];
  #tailBytes = 0;
  #total = 0;

  add(chunk: Uint8Array): void {
    this.#total += chunk.length;
    this.#tailBytes += chunk.length;
    this.#tail.push(chunk);
    if (this.#tailBytes < 2 * (HEAD_BYTES + TAIL_BYTES)) return;
    const all = Buffer.concat(this.#tail);
    if (this.#head.length === 0) this.#head = all.subarray(0, HEAD_BYTES);
    this.#tail = [all.subarray(-TAIL_BYTES)];
    this.#tailBytes = TAIL_BYTES;
  }

  text(): string {
    const all = Buffer.concat(this.#tail);
    if (this.#total <= HEAD_BYTES + TAIL_BYTES) return all.toString();
    // Cut between lines, since half a secret would not be recognised.
    const head = (this.#head.length > 0 ? this.#head : all.subarray(0, HEAD_BYTES)).toString();
    const tail = all.subarray(-TAIL_BYTES).toString();
    const start = head.slice(0, head.lastIndexOf("\n") + 1);
    const end = tail
      .slice(tail.indexOf("\n") + 1 || tail.length)
      .replace(/^[\w+/=\s]*-----END [A-Z ]*PRIVATE KEY-----/, "");
    const dropped = this.#total - Buffer.byteLength(start + end);
    return `${start}[${formatSize(dropped)} of output left out]\n${end}`;
  }
}

/** Takes out the values of the `passed` variables and of any that are named like secrets, then known shapes. */
export function redactOutput(output: string, env: Environment, passed: readonly string[]): Promise<string> {
  const names = new Map<string, string>();
  for (const [name, value = ""] of Object.entries(env)) {
    if (!passed.includes(name) && !SECRET_NAME.test(name)) continue;
    for (const line of value.split(/[\r\n]/).map((each) => each.trim())) {
      if (line.length < SHORTEST_HIDDEN) continue;
      const forms = [line, JSON.stringify(line).slice(1, -1), encodeURIComponent(line.toWellFormed())];
      for (const form of forms) names.set(form, name);
    }
  }
  const patterns = [...names.keys()]
    .sort((left, right) => right.length - left.length)
    .map((value) => {
      const literal = escapeRegExp(value);
      return value.length < SHORTEST_HIDDEN_IN_A_WORD ? `(?<![A-Za-z0-9])${literal}(?![A-Za-z0-9])` : literal;
    });
  const plain = stripVTControlCharacters(output);
  if (patterns.length === 0) return redact(plain);
  return redact(plain.replace(new RegExp(patterns.join("|"), "g"), (value) => `[$${names.get(value)}]`));
}
