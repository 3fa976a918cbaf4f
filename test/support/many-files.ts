/** Has Git write a bundle whose `main` holds that many tiny files, sixteen to a directory. */
export function bundleOfManyFiles(sandbox, count) {
  const repo = sandbox.directory("many");
  repo.git("init", "-q", "--bare", "--object-format=sha256");
  const files = Array.from(
    { length: count },
    (_, at) => `M 100644 inline d${at >> 10}/e${at >> 4}/file-${at}.c\ndata ${`${at}`.length}\n${at}\n`,
  );
  const commit = "commit refs/heads/main\ncommitter Test <test@example.invalid> 0 +0000\ndata 0\n";
  repo.git("fast-import", "--quiet", { input: commit + files.join("") });
  repo.git("-c", "pack.window=0", "bundle", "create", "-q", "many.bundle", "main");
  return repo.path("many.bundle");
}
