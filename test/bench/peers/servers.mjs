// One node each, with its data in memory and no syncing, which is as fast as they go.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, Process, temporaryDirectory } from "../../support/process.mjs";

const TMPFS = "/dev/shm";

export async function startEtcd() {
  const [address, peer] = [`127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const flags = {
    "data-dir": temporaryDirectory(TMPFS),
    "listen-client-urls": `http://${address}`,
    "advertise-client-urls": `http://${address}`,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
    "unsafe-no-fsync": true,
  };
  const env = { ...process.env, ETCD_UNSUPPORTED_ARCH: process.arch };
  const server = new Process(
    "etcd",
    Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    { env },
  );
  await server.waitFor(/ready to serve client requests/);
  return Object.assign(server, { address });
}

export async function startZooKeeper() {
  const [directory, port] = [temporaryDirectory(TMPFS), await freePort()];
  const settings = {
    dataDir: directory,
    clientPortAddress: "127.0.0.1",
    clientPort: port,
    maxClientCnxns: 0,
    forceSync: "no",
    "admin.enableServer": false,
  };
  const file = join(directory, "zoo.cfg");
  writeFileSync(
    file,
    Object.entries(settings)
      .map(([key, value]) => `${key}=${value}\n`)
      .join(""),
  );
  const classes = "/usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar";
  const server = new Process("java", [
    "-Xmx2g",
    "-XX:+UseParallelGC",
    "-cp",
    classes,
    "org.apache.zookeeper.server.ZooKeeperServerMain",
    file,
  ]);
  await server.waitFor(/checkIntervalMs/);
  return Object.assign(server, { address: `127.0.0.1:${port}` });
}
