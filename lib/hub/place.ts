import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import type { Environment } from "../base/child-process.ts";
import { replaceFile } from "../base/durable.ts";
import { isKind, SkeinError } from "../base/errors.ts";
import { listIfPresent, readIfPresent } from "../base/files.ts";
import { plainLine } from "../base/text.ts";
import { userDirectory } from "../base/user-directory.ts";
import type { Fields, Input } from "../operation/fields.ts";
import type { Database } from "../store/databases/database.ts";

export const PLACE_OPTIONS = {
  dir: { type: "file", value: "DIR", help: "keep the hub's data in this directory" },
  database: { type: "string", value: "URL", help: "keep it in this PostgreSQL database" },
} as const satisfies Fields;

export interface HubPlace {
  database: Database;
  /** For the secrets that it keeps. */
  key: string | undefined;
  /** Tells a second hub that tries the same directory who has it. */
  signAs(owner: string): void;
}

export async function openPlace(env: Environment, options: Input<typeof PLACE_OPTIONS>): Promise<HubPlace> {
  const { dir, database } = options;
  if (dir && database)
    throw new SkeinError("usage", "a hub's data is in a directory or a database, not both");
  if (database && /^[^/]*\/\/[^/@]*:[^/]*@|[?&]password=/.test(database)) {
    throw new SkeinError("usage", "a password does not belong in an argument", {
      hint: "put the URL in SKEIN_HUB_DATABASE, or the password in PGPASSWORD",
    });
  }
  const url = dir ? undefined : (database ?? env.SKEIN_HUB_DATABASE);
  const key = env.SKEIN_HUB_KEY?.trim() || undefined;
  if (!url) return openDirectory(dir ?? `${userDirectory(env, "XDG_DATA_HOME")}/hub`, key);
  if (!/^postgres(ql)?:\/\//.test(url))
    throw new SkeinError("usage", "a database's URL starts with postgresql://");
  const { openPostgresDatabase } = await import("../store/databases/postgres-database.ts");
  return { database: await openPostgresDatabase(url), key, signAs() {} };
}

async function openDirectory(directory: string, key: string | undefined): Promise<HubPlace> {
  const ownerFile = `${directory}/owner`;
  const names = listIfPresent(directory).filter((name) => name !== "lost+found");
  if (names.length > 0 && !names.includes("spaces"))
    throw new SkeinError("bad_input", `${directory} is not empty, and is not a hub's directory`);
  mkdirSync(`${directory}/spaces`, { recursive: true, mode: 0o700 });
  const { openLevelDatabase } = await import("../store/databases/level-database.ts");
  const database = await openLevelDatabase(directory).catch((error) => {
    if (!isKind(error, "busy")) throw error;
    const owner = plainLine(readIfPresent(ownerFile)?.toString() ?? "another process");
    throw new SkeinError("busy", `${directory} is in use by ${owner}`, {
      hint: "only PostgreSQL can be shared by several hubs; see --database",
    });
  });
  const signAs = (owner: string): void => writeFileSync(ownerFile, `${owner}\n`);
  signAs(`process ${process.pid}`);
  return { database, key: key ?? keyIn(directory), signAs };
}

function keyIn(directory: string): string {
  const file = `${directory}/key`;
  const known = readIfPresent(file)?.toString().trim();
  if (known) return known;
  const key = randomBytes(32).toString("hex");
  replaceFile(file, Buffer.from(`${key}\n`), { temporary: `${file}.new`, mode: 0o600 });
  return key;
}
