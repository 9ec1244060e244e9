import { spawnSync } from "node:child_process";

const OLDEST_MAJOR_VERSION = 7;

/** Names a usable server on PATH. Throws, saying how to get one, if there is none. */
export function findRedisBinary(): string {
  let tooOld = "";
  for (const binary of ["redis-server", "valkey-server"]) {
    const { stdout } = spawnSync(binary, ["--version"], { encoding: "utf8" });
    const version = /\bv=([\d.]+)/.exec(stdout ?? "")?.[1];
    if (!version) continue;
    if (Number.parseInt(version, 10) >= OLDEST_MAJOR_VERSION) return binary;
    tooOld = ` (${binary} is version ${version})`;
  }
  throw new Error(
    [
      `no redis-server or valkey-server ${OLDEST_MAJOR_VERSION} or later is on PATH${tooOld}. Install one:`,
      "  Debian, Ubuntu   sudo apt-get install redis-server",
      "  Fedora           sudo dnf install valkey",
      "  macOS            brew install redis",
      "  without root     conda install -c conda-forge redis-server",
      "or give `tenure serve` a running one with --redis redis://HOST:PORT",
    ].join("\n"),
  );
}
