import { packageFile } from "./installation.ts";

/** The system calls that Node lacks. Each fails with an error that has a `code`. */
interface Addon {
  tryLock(fd: number, offset: number, length: number, exclusive: boolean): void;
  /** Exchanges two names in one step. */
  swapSync(left: string, right: string): void;
}

let loaded: { exports: Addon } | undefined;

/** The addon of fs-native-extensions, without its JavaScript loader, which costs 12 ms. */
export function addon(): Addon {
  if (loaded) return loaded.exports;
  const module = { exports: {} as Addon };
  process.dlopen(module, packageFile("dist", "native", `lock-${process.platform}-${process.arch}.node`));
  loaded = module;
  return module.exports;
}
