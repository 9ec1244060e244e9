import { defineConfig } from "vitest/config";

const project = (name, include) => ({ test: { name, include, testTimeout: 60_000, hookTimeout: 60_000 } });

export default defineConfig({
  test: {
    root: `${import.meta.dirname}/..`,
    projects: [
      project("default", ["test/{unit,integration,robustness}/**/*.test.{ts,mjs}"]),
      project("system", ["test/system/**/*.test.{ts,mjs}"]),
    ],
  },
});
