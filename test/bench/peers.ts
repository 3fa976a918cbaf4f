// What Skein's snapshots are timed against. Every tool keeps its own store over the same working files.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";

const GIT = process.env.SKEIN_BENCH_GIT ?? "git";
const JJ = process.env.SKEIN_BENCH_JJ ?? "jj";

const outputOf = (program, ...args) => spawnSync(program, args, { encoding: "utf8" }).stdout?.trim() ?? "";

// A tool has `reset` (an empty store), `stop`, and shell lines: `snapshot`, `diff(id)` and `restore(id)`. After a
// snapshot, `latest()` names it and `read(id, path)` gives one of its files. `foundUnchanged(result, id)` tells from
// a snapshot's output that it found the files as in `id`.

/** A second Git directory, as most agent tools keep their checkpoints. */
function shadowGit(repo, name, settings = {}) {
  const directory = join(repo.sandbox.root, name.replace(/\W+/g, "-"));
  const git = `"${GIT}" --git-dir="${directory}"`;
  const isWatching = "core.fsmonitor" in settings;
  const stop = () => isWatching && repo.run("sh", ["-c", `${git} fsmonitor--daemon stop`]);
  const snapshot = `${git} add -A && tree=$(${git} write-tree) && ${git} update-ref HEAD $(${git} commit-tree -m snapshot $tree) && echo $tree`;
  return {
    name,
    store: directory,
    isPeer: true,
    stop,
    reset() {
      stop();
      rmSync(directory, { recursive: true, force: true });
      repo.sh(`${git} --work-tree=. init -q && echo /.jj > "${directory}/info/exclude"`);
      for (const [key, value] of Object.entries(settings)) repo.sh(`${git} config ${key} ${value}`);
    },
    snapshot,
    foundUnchanged: ({ stdout }, id) => stdout === `${repo.sh(`${git} rev-parse ${id}^{tree}`)}\n`,
    diff: (id) => `${git} add -A && ${git} diff --cached ${id}`,
    // Like Skein's, it first saves what it is about to replace.
    restore: (id) => `${snapshot} && ${git} read-tree --reset -u ${id}`,
    latest() {
      // Git falls back to a full scan in silence.
      if (isWatching) repo.sh(`${git} fsmonitor--daemon status`);
      return repo.sh(`${git} rev-parse HEAD`);
    },
    read: (id, path) => repo.sh(`${git} cat-file blob "${id}:${path}"`),
  };
}

function jujutsu(repo) {
  const jj = `"${JJ}" --config user.name=Test --config user.email=test@example.invalid --config snapshot.max-new-file-size=100MiB`;
  const empty = join(repo.sandbox.root, "jj");
  return {
    name: "jj",
    store: repo.path(".jj"),
    isPeer: true,
    stop() {},
    // Made elsewhere, because `init` would take the first snapshot.
    reset: () =>
      repo.sh(
        `rm -rf .jj && ${jj} git init --no-colocate "${empty}" && mv "${empty}/.jj" . && rmdir "${empty}"`,
      ),
    snapshot: `${jj} util snapshot`,
    foundUnchanged: ({ stderr }) => stderr.includes("No snapshot needed"),
    diff: (id) => `${jj} diff --git --from ${id}`,
    restore: (id) => `${jj} restore --from ${id}`,
    // It reads a few ignore rules otherwise than Git does, and so leaves out files that the others store.
    paths: () => repo.sh(`${jj} --ignore-working-copy file list`).split("\n"),
    latest: () => repo.sh(`${jj} --ignore-working-copy log --no-graph -r @ -T commit_id`),
    read: (id, path) => repo.sh(`${jj} --ignore-working-copy file show -r ${id} 'root-file:"${path}"'`),
  };
}

/** The peers that this machine has. It says which versions they are, and which it lacks. */
export function peersOver(repo) {
  const build = outputOf(GIT, "version", "--build-options");
  const jj = outputOf(JJ, "--version");
  const hasMonitor = build.includes("fsmonitor--daemon");
  console.log(`Peers: ${build.split("\n")[0]}${hasMonitor ? "" : " (WITHOUT fsmonitor)"}, ${jj || "NO jj"}`);
  const tuned = { "core.fsmonitor": true, "feature.manyFiles": true };
  return [
    shadowGit(repo, "git"),
    ...(hasMonitor ? [shadowGit(repo, "git, fsmonitor", tuned)] : []),
    ...(jj ? [jujutsu(repo)] : []),
  ];
}
