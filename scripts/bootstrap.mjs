// The files of this folder, but not its subfolders, run before any package is installed. None is in the installed package.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildCheckout, ROOT } from "./checkout.mjs";
import { usableRedis } from "./programs.mjs";
import { installPrograms } from "./system.mjs";

/** Makes a fresh clone ready: its npm packages, its build, and `programs`, which are keys of `PROGRAMS`. */
export function bootstrap(programs) {
  buildCheckout();
  // Debian puts servers here, and leaves it off an ordinary user's PATH.
  process.env.PATH += ":/usr/sbin";
  installPrograms(programs);
  // The servers that tests start read this.
  if (programs.includes("redis-server")) process.env.REDIS_SERVER ??= usableRedis();
}

/** Runs a Node program inside this process, so that signals and the exit status need no forwarding. */
export async function become(script, args) {
  const path = join(ROOT, script);
  process.argv = [process.execPath, path, ...args];
  await import(pathToFileURL(path));
}
