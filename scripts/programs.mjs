import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

export const isOnPath = (command) => spawnSync("/bin/sh", ["-c", 'command -v "$1"', "sh", command]).status === 0;

/** Asks the built server, so that setup and `tenure serve` agree on what will do. */
export function usableRedis() {
  const { findRedisBinary } = createRequire(import.meta.url)("../dist/src/redis/private/binary.js");
  try {
    return findRedisBinary();
  } catch {
    return undefined;
  }
}

/** Debian keeps the server's programs off PATH, in a folder for each version. */
export function postgresDirectory() {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).map((version) => join(debian, version, "bin")) : [];
  return [...(process.env.PATH ?? "").split(delimiter), ...versions].find((folder) =>
    existsSync(join(folder, "initdb")),
  );
}

/** A user's PATH often lacks the folder of servers. */
export function daemonPath(command) {
  return isOnPath(command) ? command : [join("/usr/sbin", command)].find(existsSync);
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
  postgresql: { isPresent: postgresDirectory, packages: { dnf: ["postgresql-server"] } },
  mariadbd: {
    isPresent: daemonPath,
    packages: {
      "apt-get": ["mariadb-server"],
      dnf: ["mariadb-server"],
      apk: ["mariadb"],
      pacman: ["mariadb"],
      brew: ["mariadb"],
    },
  },
  pgbouncer: { isPresent: daemonPath },
  chromium: {},
  git: {},
  etcd: { packages: { "apt-get": ["etcd-server"] } },
  zookeeper: { isPresent: () => existsSync("/usr/share/java/zookeeper.jar") },
  python3: {
    isPresent: () => spawnSync("python3", ["-c", "import ensurepip"]).status === 0,
    packages: { "apt-get": ["python3-venv"], pacman: ["python"], brew: ["python"] },
  },
  go: { packages: { "apt-get": ["golang-go"], dnf: ["golang"] } },
  mvn: {
    packages: {
      "apt-get": ["maven", "default-jdk-headless"],
      dnf: ["maven"],
      apk: ["maven"],
      pacman: ["maven"],
      brew: ["maven"],
    },
  },
  prometheus: {},
  promtool: {
    packages: { "apt-get": ["prometheus"], apk: ["prometheus"], pacman: ["prometheus"], brew: ["prometheus"] },
  },
  shellcheck: { packages: { dnf: ["ShellCheck"] } },
  luacheck: { packages: { "apt-get": ["lua-check"] } },
  spin: {},
  // Spin calls the preprocessor by this name. A compiler alone may come without the C library's headers.
  gcc: { packages: { "apt-get": ["gcc", "libc6-dev"], apk: ["gcc", "musl-dev"] } },
};

/** What each vitest project needs. */
export const TEST_PROGRAMS = {
  apps: ["redis-server", "git", "postgresql", "mariadbd", "python3", "go", "mvn"],
  default: ["redis-server", "gcc"],
  system: [
    "redis-server",
    "gcc",
    "nginx",
    "git",
    "postgresql",
    "mariadbd",
    "pgbouncer",
    "chromium",
    "mvn",
    "prometheus",
    "promtool",
  ],
};

export const TOOLS = {
  chaos: { script: "test/robustness/main.mjs", programs: ["redis-server", "gcc"] },
  model: { script: "test/model/main.mjs", programs: ["spin", "gcc"] },
  clients: {
    script: "test/conformance/main.mjs",
    programs: ["redis-server", "nginx", "git", "postgresql", "mariadbd"],
  },
  reference: { script: "scripts/reference/main.mjs", programs: ["python3", "go", "mvn"] },
  demo: { script: "test/demo.mjs", programs: ["redis-server"] },
  bench: { script: "test/bench/main.mjs", programs: ["redis-server", "etcd", "zookeeper"] },
};
