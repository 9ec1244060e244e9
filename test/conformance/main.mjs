// `npm run test:clients`: each SDK's own checks, and then the conformance suite.
import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";
import { ROOT } from "../support/process.mjs";
import { chosenSdks, runScripts } from "./sdks.mjs";

const { values, positionals } = parseArgs({
  options: { sdk: { type: "string", multiple: true } },
  allowPositionals: true,
});
const sdks = chosenSdks(values.sdk);
// A developer's own settings must not point the tests at real locks.
for (const name of Object.keys(process.env)) if (name.startsWith("TENURE_")) delete process.env[name];

if ((await runScripts(sdks, "prepare")).length > 0) process.exit(1);
const failed = positionals.length > 0 ? [] : await runScripts(sdks, "check");
const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", "test/vitest.config.mjs", "--project", "clients*"];
const options = { cwd: ROOT, stdio: "inherit", env: { ...process.env, SDKS: sdks.join() } };
if (spawnSync(process.execPath, [...vitest, ...positionals], options).status !== 0)
  failed.push("the conformance suite");
if (failed.length > 0) console.error(`failed: ${failed.join(", ")}`);
process.exit(failed.length > 0 ? 1 : 0);
