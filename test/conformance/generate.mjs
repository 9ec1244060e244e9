// `npm run generate`: rewrites every SDK's stubs. With --check it fails if that changed any file.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/process.mjs";
import { chosenSdks, runScripts } from "./sdks.mjs";

function snapshot() {
  const listed = execFileSync("git", ["ls-files", "-coz", "--exclude-standard", "clients", "proto"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  const files = listed.split("\0").filter((file) => file && existsSync(join(ROOT, file)));
  return new Map(files.map((file) => [file, readFileSync(join(ROOT, file), "latin1")]));
}

const before = snapshot();
execFileSync("buf", ["generate", "--template", "proto/buf.gen.yaml"], { cwd: ROOT, stdio: "inherit" });
await import("../../clients/typescript/fence/generate.mjs");
if ((await runScripts(chosenSdks(), "generate")).length > 0) process.exit(1);
const after = snapshot();
const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
  (file) => before.get(file) !== after.get(file),
);
for (const file of changed) console.log(`changed: ${file}`);
if (changed.length > 0 && process.argv.includes("--check")) process.exit(1);
