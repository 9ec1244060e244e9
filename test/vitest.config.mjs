import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const LOAD = "test/system/load.test.mjs";

const project = (name, include, more) => ({
  // Node 20 cannot parse `await using`, so tests in JavaScript are compiled too.
  oxc: { target: "es2022", include: /(\.ts|\/test\/.*\.mjs)$/ },
  test: { name, include, testTimeout: 60_000, hookTimeout: 60_000, ...more },
});

export default defineConfig({
  test: {
    root: `${import.meta.dirname}/..`,
    globalSetup: "test/support/global-setup.mjs",
    // The default leaves a core free, and so runs one file at a time on two. Most tests wait rather than compute.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      project("default", ["test/{unit,integration,robustness}/**/*.test.{ts,mjs}"]),
      project("clients", ["test/conformance/**/*.test.mjs"]),
      project("system", ["test/system/**/*.test.{ts,mjs}"], { exclude: [LOAD] }),
      // Alone, or it would show how the machine shares itself among tests, and not the coordinator among clients.
      project("system under load", [LOAD], { sequence: { groupOrder: 1 } }),
    ],
  },
});
