import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";

export const isOnPath = (command) => spawnSync("/bin/sh", ["-c", 'command -v "$1"', "sh", command]).status === 0;

/** Asks the built server, so that setup and `tenure serve` agree on what will do. */
export function usableRedis() {
  const { findRedisBinary } = createRequire(import.meta.url)("../../dist/src/redis/private/binary.js");
  try {
    return findRedisBinary();
  } catch {
    return undefined;
  }
}

/**
 * What the checkout's commands may need from the system. The key is the command to look for, unless `isPresent` says
 * otherwise. Its package has the same name, unless `packages` gives others for that manager.
 */
export const PROGRAMS = {
  "redis-server": {
    isPresent: usableRedis,
    packages: { dnf: ["valkey"], apk: ["redis"], pacman: ["valkey"], brew: ["redis"] },
  },
  nginx: {},
  git: {},
  shellcheck: { packages: { dnf: ["ShellCheck"] } },
  luacheck: { packages: { "apt-get": ["lua-check"] } },
};

/** What each vitest project needs. */
export const TEST_PROGRAMS = {
  default: ["redis-server"],
  system: ["redis-server", "nginx", "git"],
};

export const TOOLS = {
  chaos: { script: "test/robustness/main.mjs", programs: ["redis-server"] },
  bench: { script: "test/bench/main.mjs", programs: ["redis-server"] },
};
