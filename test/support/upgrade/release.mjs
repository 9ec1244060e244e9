import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Process, ROOT, temporaryDirectory } from "../process.mjs";

/** Builds a commit of this repository, with the checkout's packages. Returns its folder and its SDK. */
export function buildRelease(commit) {
  const root = temporaryDirectory();
  const archive = join(root, "source.tar");
  execFileSync("git", ["archive", "--output", archive, commit], { cwd: ROOT });
  execFileSync("tar", ["-xf", archive], { cwd: root });
  symlinkSync(join(ROOT, "node_modules"), join(root, "node_modules"));
  // Its types need not agree with today's packages.
  execFileSync(join(ROOT, "node_modules/.bin/tsc"), ["--noCheck"], { cwd: root });
  return { root, sdk: createRequire(import.meta.url)(root) };
}

/** Starts `tenure serve` from the build in `root`. */
export async function serve(root, address, args) {
  const main = join(root, "dist/src/cli/main.js");
  const coordinator = new Process(process.execPath, [main, "serve", "--listen", address, ...args]);
  await coordinator.waitFor(/^listening on /m);
  return coordinator;
}
