const PLAIN_CLASS = /\[[A-Za-z0-9]+\]/g;
const SUBTLE = /[\\[\]\s]/;
const SEGMENT_START = "(?:^|/)";

/**
 * One expression that every path passes which any of the patterns could match, and few others. The matcher tries
 * its patterns one by one, so the sieve spares a first scan most of that work.
 */
export function sieveFor(patterns: readonly string[], ignoreCase: boolean): RegExp {
  const endings = new Set(["\\0"]);
  const stretches = new Set<string>();
  for (const pattern of patterns.filter((each) => each !== "" && !each.startsWith("#"))) {
    const body = pattern.replace(/^!/, "").replace(/\/$/, "");
    const isPlain = !SUBTLE.test(body.replace(PLAIN_CLASS, ""));
    const ending = body.split(isPlain ? /[*?/]/ : /[*?/\\[\]\s]/).at(-1)!;
    if (ending !== "") endings.add(escapeKeepingClasses(ending));
    else stretches.add(longestStretch(isPlain ? body : body.slice(0, body.search(SUBTLE))));
  }
  // Looking back from the end tries each ending once, not at every character.
  return new RegExp([`$(?<=${[...endings].join("|")})`, ...stretches].join("|"), ignoreCase ? "i" : "");
}

/** Of those without a wildcard or a slash. */
function longestStretch(pattern: string): string {
  const [longest] = [...pattern.matchAll(/[^*?/]+/g)].sort((left, right) => right[0].length - left[0].length);
  if (!longest) return "";
  const startsSegment = longest.index === 0 || pattern[longest.index - 1] === "/";
  return (startsSegment ? SEGMENT_START : "") + escapeKeepingClasses(longest[0]);
}

function escapeKeepingClasses(text: string): string {
  return text.replace(/[$()+.^{|}]/g, "\\$&");
}
