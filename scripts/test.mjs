import { become, bootstrap } from "./bootstrap.mjs";
import { TEST_PROGRAMS } from "./programs.mjs";

const [project, ...args] = process.argv.slice(2);
// A developer's own settings must not point the tests at real locks.
for (const name of Object.keys(process.env)) if (name.startsWith("TENURE_")) delete process.env[name];
bootstrap(TEST_PROGRAMS[project]);
await become("node_modules/vitest/vitest.mjs", [
  "run",
  "--config",
  "test/vitest.config.mjs",
  "--project",
  `${project}*`,
  ...args,
]);
