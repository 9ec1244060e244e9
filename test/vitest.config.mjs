import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const LOAD = "test/system/load.test.mjs";
/** These hold locks through outages that leave about a second to spare, and spend most of their time waiting. */
const OUTAGES = ["test/system/redis/outage.test.mjs", "test/system/nginx.test.mjs"];
/** These replace clocks or timers, so they need modules that no other file has used. */
const ISOLATED = ["test/unit/**/*.test.{ts,mjs}", "test/integration/fake-timers.test.mjs"];

/** Vitest's default leaves a core free, and so runs one file at a time on two. Most tests wait rather than compute. */
const workers = (extra) => Math.min(availableParallelism() + extra, 8);

const project = (name, include, { groupOrder, ...more }) => ({
  // Node 20 cannot parse `await using`, so tests in JavaScript are compiled too.
  oxc: { target: "es2022", include: /(\.ts|\/test\/.*\.mjs)$/ },
  test: { name, include, testTimeout: 60_000, hookTimeout: 60_000, sequence: { groupOrder }, ...more },
});

export default defineConfig({
  test: {
    root: `${import.meta.dirname}/..`,
    globalSetup: "test/support/global-setup.mjs",
    maxWorkers: workers(1),
    projects: [
      // First, while the shared Redis is too new to grant.
      project("default isolated", ISOLATED, { groupOrder: 1, maxWorkers: workers(2) }),
      // A worker runs many files, which saves loading and compiling the SDK for each.
      project("default shared", ["test/{integration,robustness}/**/*.test.{ts,mjs}"], {
        groupOrder: 1,
        maxWorkers: workers(2),
        exclude: ISOLATED,
        isolate: false,
        // A worker keeps, as a ceiling for good, the limit that it finds once its first file has loaded.
        maxConcurrency: 16,
        setupFiles: "test/support/concurrency.mjs",
      }),
      // These mostly wait.
      project("clients", ["test/conformance/*.test.mjs"], { groupOrder: 6, maxWorkers: workers(0) }),
      // Apart, since they run compilers, which would starve the leases of the fault tests.
      project("clients' examples", ["test/conformance/examples/*.test.mjs"], { groupOrder: 7, maxWorkers: workers(0) }),
      // Each builds or installs a framework, which keeps a core busy.
      project("apps", ["test/apps/*.test.mjs"], { groupOrder: 5, maxWorkers: workers(0), hookTimeout: 600_000 }),
      project("system", ["test/system/**/*.test.{ts,mjs}"], { groupOrder: 2, exclude: [LOAD, ...OUTAGES] }),
      // Apart, since on a full machine each relayed round trip takes 100 ms, and a failover needs a dozen in a row.
      project("system outages", OUTAGES, { groupOrder: 3 }),
      // Alone, or it would show how the machine shares itself among tests, and not the coordinator among clients.
      project("system under load", [LOAD], { groupOrder: 4 }),
    ],
  },
});
