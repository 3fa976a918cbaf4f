// Preloaded into commands under test. It counts the calls that change or sync files below a store, and:
//   SKEIN_TEST_FAULT=kill:N   dies by SIGKILL at the Nth, after half of it if it is a write
//   SKEIN_TEST_FAULT=full:N   from the Nth on, fails whatever needs space
//   SKEIN_TEST_DISK=DIR       keeps in DIR what has been synced, for power-loss.ts
//   SKEIN_TEST_NO_SYNC=REGEX  ignores the syncs of these paths, as if the code lacked them
const fs = require("node:fs");
const { callbackify } = require("node:util");

const real = { ...fs };
const { SKEIN_TEST_STORE: store, SKEIN_TEST_DISK: disk, SKEIN_TEST_NO_SYNC: noSync } = process.env;

/** Names a file or directory for life, whatever it is called. Files are pinned, so no number is used twice. */
function identify(disk, path) {
  const stat = real.lstatSync(path, { bigint: true });
  if (stat.isDirectory()) return `dir-${stat.ino}-${stat.birthtimeNs}`;
  if (!real.existsSync(`${disk}/pin-${stat.ino}`)) real.linkSync(path, `${disk}/pin-${stat.ino}`);
  return `file-${stat.ino}`;
}

/** Syncing a file saves its bytes and not its name; syncing a directory saves its names and not their bytes. */
function recordSync(disk, path) {
  const id = identify(disk, path);
  const names = () => real.readdirSync(path).map((name) => [name, identify(disk, `${path}/${name}`)]);
  real.writeFileSync(`${disk}/new`, id.startsWith("dir") ? JSON.stringify(names()) : real.readFileSync(path));
  real.renameSync(`${disk}/new`, `${disk}/${id}`);
}

module.exports = { identify, recordSync };

if (store) {
  const [fault, faultAt] = (process.env.SKEIN_TEST_FAULT ?? "").split(":");
  const paths = new Map();
  let count = 0;
  let isInside = false;
  const wrap = (name, needsSpace, after) => {
    fs[name] = (...args) => {
      const path = typeof args[0] === "number" ? paths.get(args[0]) : String(args[0]);
      if (name === "closeSync") paths.delete(args[0]);
      if (isInside || !path?.startsWith(store)) return real[name](...args);
      isInside = true;
      try {
        const isOpening = name === "openSync";
        const changes = name !== "closeSync" && !(isOpening && (args[1] === "r" || path.includes("/locks/")));
        if (changes && ++count >= Number(faultAt) && (fault === "kill" || needsSpace)) {
          if (name === "writeSync") real.writeSync(args[0], args[1], args[2], args[3] >> 1, args[4]);
          if (fault === "kill") process.kill(process.pid, "SIGKILL");
          throw Object.assign(new Error(`ENOSPC: no space left on device, ${name}`), {
            code: "ENOSPC",
            syscall: name,
          });
        }
        const result = real[name](...args);
        if (isOpening) paths.set(result, path);
        after?.(path);
        return result;
      } finally {
        isInside = false;
      }
    };
  };
  for (const name of ["openSync", "writeSync", "writeFileSync", "mkdirSync"]) wrap(name, true);
  for (const name of ["closeSync", "renameSync", "unlinkSync", "rmdirSync", "rmSync", "ftruncateSync"])
    wrap(name, false);
  for (const name of ["fsyncSync", "fdatasyncSync"])
    wrap(name, false, (path) => disk && !(noSync && new RegExp(noSync).test(path)) && recordSync(disk, path));
  // A sync in the thread pool counts only once its caller could have heard of it.
  fs.fsync = (fd, callback) =>
    setImmediate(() => {
      fs.fsyncSync(fd);
      callback(null);
    });
  fs.rename = (from, to, callback) => callbackify(async () => fs.renameSync(from, to))(callback);
  process.on("exit", () => real.writeSync(2, `\ncalls: ${count}\n`));
}
