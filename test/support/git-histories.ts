/** A filter that is its own inverse. */
export const ROT13 = "tr a-z n-za-m";

export function withFilter(repo, name, command) {
  for (const step of ["clean", "smudge"]) repo.git("config", `filter.${name}.${step}`, command);
  return repo;
}

/** Writes an object as it is, however malformed. One character of `text` is one byte. */
function literal(repo, type, text) {
  const input = Buffer.from(text, "latin1");
  return repo.git("hash-object", "--literally", "-w", "-t", type, "--stdin", { input });
}

export function rawTree(repo, ...entries) {
  const rows = entries.map(([start, id]) => `${start}\0${Buffer.from(id, "hex").toString("latin1")}`);
  return literal(repo, "tree", rows.join(""));
}

const WHO = "A U Thor <author@example.invalid> 1000000000 +0100";

export function rawCommit(repo, tree, parents, rest = `author ${WHO}\ncommitter ${WHO}\n\nplain\n`) {
  return literal(repo, "commit", `tree ${tree}\n${parents.map((id) => `parent ${id}\n`).join("")}${rest}`);
}

/** A history on `main` with all that a tool which parses and rewrites commits would lose. */
export function oddHistory(sandbox, hash) {
  const repo = sandbox.directory(`odd-${hash}`);
  repo.git("init", "-q", "--bare", `--object-format=${hash}`);
  const blob = literal(repo, "blob", "text\r\n\0\xff");
  const large = literal(repo, "blob", "large".repeat(2_000_000));
  const empty = rawTree(repo);
  const inner = rawTree(repo, ["100644 caf\xe9", blob], ["160000 module", "12".repeat(blob.length / 2)]);
  const unsorted = rawTree(
    repo,
    ["100664 z", blob],
    ["040000 a", inner],
    ["120000 l", blob],
    ["100644 z", large],
  );
  const root = rawCommit(repo, empty, []);
  const signature = "-----BEGIN PGP SIGNATURE-----\n\niQEz\n-----END PGP SIGNATURE-----";
  const folded = (text) => text.replaceAll("\n", "\n ");
  const people = `author ${WHO}\ncommitter ${WHO}\n`;
  const signed = rawCommit(repo, inner, [root], `${people}gpgsig ${folded(signature)}\n\nparent ${root}\n`);
  const tagText = `object ${signed}\ntype commit\ntag signed\ntagger ${WHO}\n\nrelease\n${signature}`;
  const tag = literal(repo, "tag", `${tagText}\n`);
  const old = rawCommit(
    repo,
    unsorted,
    [root],
    "author nobody\ncommitter <> 1 +99999\nencoding latin1\n\n\xe9\0",
  );
  const merged = rawTree(repo, ["40000 empty", empty], ["40000 old", unsorted]);
  const merge = rawCommit(repo, merged, [old, signed, old], `${people}mergetag ${folded(tagText)}\n`);
  const refs = {
    "heads/main": merge,
    "tags/signed": tag,
    "tags/nested": literal(repo, "tag", `object ${tag}\ntype tag\ntag nested\n\nno tagger\n`),
    "tags/light": old,
  };
  const input = Object.entries(refs).map(([name, id]) => `create refs/${name} ${id}\n`);
  repo.git("update-ref", "--stdin", { input: input.join("") });
  return repo;
}

/** Appends commits to `main` in which directories grow, and are copied into and out of themselves. */
export function growHistory(repo, { below, pick }, count) {
  const directories = ["d", "d/d", "d/d/d", "d/e", "e", "e/d"];
  const hasMain = repo.git("for-each-ref", "refs/heads/main") !== "";
  let stream = "";
  for (let at = 0; at < count; at++) {
    stream += `commit refs/heads/main\ncommitter ${WHO}\ndata 0\n${at === 0 && hasMain ? "from main^0\n" : ""}`;
    // Alike enough for a tree to be a delta from its own parent, and one too wide for a single copy instruction.
    if (at === 0 && !hasMain) {
      for (let file = 0; file < 2040; file++)
        stream += `M 100644 inline ${file < 40 ? "d" : "wide"}/file-${file}\ndata 0\n`;
    }
    if (below(5) === 0) stream += `D wide/file-${below(2000)}\n`;
    if (at > 0 && below(4) === 0) stream += `C d ${pick(directories.slice(1))}\n`;
    if (at > 0 && below(19) === 0) stream += "R d/d d\n";
    const places = ["d/d", ...Array.from({ length: below(12) }, () => pick(directories))];
    for (const directory of places) {
      const text = `${"a line that stays\n".repeat(20)}${below(50)}\n`;
      stream += `M 100644 inline ${directory}/${"n".repeat(below(30))}${below(9)}\ndata ${text.length}\n${text}\n`;
    }
  }
  repo.git("fast-import", "--quiet", { input: stream });
  repo.git("repack", "-adfq");
  return repo;
}
