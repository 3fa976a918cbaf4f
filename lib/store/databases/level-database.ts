import { ClassicLevel } from "classic-level";
import { makeDirectoryDurably } from "../../base/durable.ts";
import { damaged, SkeinError } from "../../base/errors.ts";
import { DiskObjects } from "../objects/disk-objects.ts";
import { Scratch } from "../scratch.ts";
import { DEFAULT_LOCK_TIMEOUT_MS } from "../store.ts";
import { type Database, OpenSpaces, type Space } from "./database.ts";
import { type Level, LevelBackend } from "./level-backend.ts";

/** State in `state/`, one LevelDB, and each space's objects in `spaces/NAME/objects/` as in any store. */
export async function openLevelDatabase(directory: string): Promise<Database> {
  makeDirectoryDurably(directory);
  const level: Level = new ClassicLevel(`${directory}/state`, { keyEncoding: "view", valueEncoding: "view" });
  await level.open().catch(({ cause }) => {
    if (cause?.code === "LEVEL_LOCKED") throw new SkeinError("busy", `another process has ${directory} open`);
    if (cause?.code === "LEVEL_CORRUPTION") throw damaged(`the database in ${directory}`, cause);
    throw new SkeinError("io", `cannot open the database in ${directory}: ${cause?.message}`, { cause });
  });

  const spaces = new OpenSpaces(async (name): Promise<Space> => {
    const home = `${directory}/spaces/${name}`;
    for (const part of ["objects/pack", "locks"]) makeDirectoryDurably(`${home}/${part}`);
    const objects = new DiskObjects(
      home,
      new Scratch(home, DEFAULT_LOCK_TIMEOUT_MS),
      DEFAULT_LOCK_TIMEOUT_MS,
    );
    return { backend: await LevelBackend.open(level, name), objects };
  });
  return {
    space: (name) => spaces.get(name),
    async close() {
      await spaces.close();
      await level.close();
    },
  };
}
