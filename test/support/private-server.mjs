import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Coordinator } from "./coordinator.mjs";
import { temporaryDirectory, tenure } from "./process.mjs";

export function fileWith(text) {
  const path = join(temporaryDirectory(), "file");
  writeFileSync(path, text);
  return path;
}

/** With a private Redis, which grants at once. */
export function servePrivately(args) {
  return Coordinator.start({
    maxTtl: "30s",
    args: ["--data-dir", temporaryDirectory(), "--log-level", "debug", ...args],
  });
}

export function command(args, env) {
  return tenure(args, { env: { ...process.env, ...env } }).exited;
}

/** Makes a change, and resolves with the first log line after it that speaks of a reload. */
export async function reloadAfter({ process: server }, change) {
  const seen = server.stderr.length;
  change();
  const [, line] = await server.waitFor(new RegExp(`^[^]{${seen},}?(\\{.*"msg":"(cannot )?reload.*)\\n`));
  return JSON.parse(line);
}
