import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isOnPath } from "../../scripts/programs.mjs";
import { ROOT, temporaryDirectory } from "./process.mjs";

const CACHE = join(ROOT, "node_modules/.cache/valkey");
const BINARY = join(CACHE, "bin/valkey-server");
const BACKPORTS =
  "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian bookworm-backports main";

/** A Valkey server to run. It is fetched into the checkout if need be, since some systems' package replaces Redis. */
export function valkeyBinary() {
  if (isOnPath("valkey-server")) return "valkey-server";
  if (existsSync(BINARY)) return BINARY;
  if (existsSync("/etc/debian_version") && readFileSync("/etc/debian_version", "utf8").startsWith("12")) {
    unpackBackport();
  } else if (isOnPath("micromamba")) {
    execFileSync("micromamba", ["create", "-y", "-p", CACHE, "-c", "conda-forge", "valkey-server"]);
  } else {
    throw new Error("these tests need valkey-server on PATH: install it, or micromamba to have it fetched");
  }
  return BINARY;
}

/** Needs no root, and leaves the system's sources alone. The libraries that it needs came with Redis. */
function unpackBackport() {
  const cwd = temporaryDirectory();
  mkdirSync(join(cwd, "lists/partial"), { recursive: true });
  writeFileSync(join(cwd, "backports.list"), `${BACKPORTS}\n`);
  const paths = [
    `Etc::SourceList=${cwd}/backports.list`,
    "Etc::SourceParts=-",
    `State::Lists=${cwd}/lists`,
    `Cache=${cwd}`,
  ];
  const options = paths.flatMap((path) => ["-o", `Dir::${path}`]);
  for (const step of [["update"], ["download", "valkey-tools"]]) {
    execFileSync("apt-get", [...options, ...step], { cwd, stdio: "pipe" });
  }
  execFileSync("dpkg-deb", ["-x", readdirSync(cwd).find((file) => file.endsWith(".deb")), "."], { cwd });
  mkdirSync(join(CACHE, "bin"), { recursive: true });
  // One program is the server and its checkers, by the name that it is run under.
  copyFileSync(join(cwd, "usr/bin/valkey-check-rdb"), BINARY);
}
