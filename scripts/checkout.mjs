import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Installs the locked npm packages if any is missing or differs, and compiles the source into dist/. */
export function buildCheckout() {
  if (!hasLockedPackages()) {
    console.error("tenure: installing this checkout's npm packages");
    // These flags undo what NODE_ENV or an outer `npm install -g` passes down. Our own `prepare` would recurse.
    const here = ["--prefix", ROOT, "--global=false", "--location=project", "--dry-run=false"];
    runOrExit("npm", ["ci", ...here, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
  }
  runOrExit(join(ROOT, "node_modules/.bin/tsc"), []);
}

export function hasLockedPackages() {
  // npm writes this last, so an interrupted install lacks it.
  if (!existsSync(join(ROOT, "node_modules/.package-lock.json"))) return false;
  const read = (path) => JSON.parse(readFileSync(join(ROOT, path), "utf8"));
  return Object.entries(read("package-lock.json").packages).every(([path, { version, optional }]) => {
    if (path === "" || optional) return true;
    const manifest = join(path, "package.json");
    // Some packages write a "v" before their version, which the lock file drops.
    return existsSync(join(ROOT, manifest)) && read(manifest).version.replace(/^v/, "") === version;
  });
}

/** Output goes to stderr, because scripts read the stdout of `npm start` and `npm pack`. */
function runOrExit(command, args) {
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: ["ignore", 2, 2] });
  if (status === 0) return;
  console.error(`tenure: ${command} failed${error ? `: ${error.message}` : ""}`);
  process.exit(status ?? 1);
}
