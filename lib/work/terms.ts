// The search index. It holds digests of words, since State holds no text.
import { sha256 } from "../base/hash.ts";
import { KeySpace } from "../store/state/key-space.ts";
import type { StateReader, Transaction } from "../store/state/transaction.ts";

const MOST_TERMS = 48;
const FILLER = /^(a|an|and|are|as|at|be|by|for|from|in|is|it|of|on|or|that|the|this|to|was|with)$/;
// Ranges, because Unicode property classes take milliseconds to compile. The second is of scripts without spaces.
const WORD = /[a-z0-9\xdf-\xf6\xf8-\u1fff]+|[\u3040-\ud7ff]+/g;

/** By term and work. */
const postings = new KeySpace<number>("work/term");

/** Case, accents and plain English endings make no difference. */
export function termsOf(text: string): string[] {
  const folded = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize()
    .toLowerCase();
  const words = (folded.match(WORD) ?? []).filter((word) => !FILLER.test(word)).flatMap(stemsOf);
  return [...new Set(words)]
    .slice(0, MOST_TERMS)
    .map((word) => sha256(Buffer.from(word)).toString("base64url", 0, 9));
}

function stemsOf(word: string): string[] {
  if (word >= "\u3040")
    return Array.from({ length: Math.max(1, word.length - 1) }, (_, at) => word.slice(at, at + 2));
  return [
    word
      .replace(/(?<=..)ie[sd]$/, "y")
      .replace(/(?<=...)(ing|ed|es|(?<!s)s|e)$/, "")
      .replace(/(?<=..)([a-z])\1$/, "$1"),
  ];
}

export function indexTerms(tx: Transaction, id: number, ...texts: (string | undefined)[]): void {
  for (const text of texts) for (const term of termsOf(text ?? "")) postings.put(tx, [term, id], id);
}

/** The work below `before` that has every term, newest first. Each term in turn skips to its next posting. */
export async function* matching(
  state: StateReader,
  terms: readonly string[],
  before: number,
): AsyncGenerator<number> {
  let [candidate, agreed] = [before - 1, 0];
  for (let turn = 0; terms.length > 0; turn++) {
    const term = terms[turn % terms.length]!;
    const [row] = await postings.list(state, [term], {
      before: [term, candidate + 1],
      reverse: true,
      limit: 1,
    });
    if (!row) return;
    agreed = row.value === candidate ? agreed + 1 : 1;
    candidate = row.value;
    if (agreed < terms.length) continue;
    yield candidate--;
    agreed = 0;
  }
}
