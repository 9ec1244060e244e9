// Installs the packages that a folder of tests or examples lists, unless that is done.
import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { outputOf } from "./output.mjs";
import { Process } from "./process.mjs";

async function install(cwd, list, folder, commands) {
  const [wanted, installed] = [join(cwd, list), join(cwd, folder, "installed.txt")];
  if (existsSync(installed) && readFileSync(installed).equals(readFileSync(wanted))) return;
  rmSync(join(cwd, folder), { recursive: true, force: true });
  for (const [command, ...args] of commands) await outputOf(new Process(command, args, { cwd }));
  // Last, so that an interrupted install lacks it.
  copyFileSync(wanted, installed);
}

/** From package-lock.json. Resolves with the folder's `require`. */
export async function packagesOf(cwd) {
  const flags = ["--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier"];
  await install(cwd, "package-lock.json", "node_modules", [["npm", "ci", "--prefix", cwd, ...flags]]);
  return createRequire(join(cwd, "package.json"));
}

/** From requirements.txt, into .venv. */
export function installRequirements(cwd, ...flags) {
  // Most of these packages' files are never imported, and compiling them would take longer than the tests.
  const options = ["--quiet", "--no-compile", ...flags, "--requirement", "requirements.txt"];
  return install(cwd, "requirements.txt", ".venv", [
    ["python3", "-m", "venv", ".venv"],
    [join(cwd, ".venv/bin/python"), "-m", "pip", "install", ...options],
  ]);
}
