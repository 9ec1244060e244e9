import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, Process, temporaryDirectory } from "../../support/process.mjs";

const TMPFS = "/dev/shm";

function spawnEtcd({ name, address, peer }, members, more) {
  const flags = {
    name,
    "listen-client-urls": `http://${address}`,
    "advertise-client-urls": `http://${address}`,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": members.map((member) => `${member.name}=${member.peer}`).join(),
    ...more,
  };
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  return Object.assign(new Process("etcd", args, { env: { ...process.env, ETCD_UNSUPPORTED_ARCH: process.arch } }), {
    address,
  });
}

async function etcdMember(name) {
  return { name, address: `127.0.0.1:${await freePort()}`, peer: `http://127.0.0.1:${await freePort()}` };
}

/** One node, with its data in memory and no syncing, which is as fast as it goes. */
export async function startEtcd() {
  const member = await etcdMember("default");
  const server = spawnEtcd(member, [member], { "data-dir": temporaryDirectory(TMPFS), "unsafe-no-fsync": true });
  await server.waitFor(/ready to serve client requests/);
  return server;
}

/** Three nodes with default settings. `own` is given each, to stop it. */
export async function startEtcdCluster(own) {
  const members = [await etcdMember("a"), await etcdMember("b"), await etcdMember("c")];
  const servers = members.map((member) => own(spawnEtcd(member, members, { "data-dir": temporaryDirectory() })));
  await Promise.all(servers.map((server) => server.waitFor(/ready to serve client requests/)));
  const leader = servers.find(({ stdout, stderr }) => /became leader/.test(stdout + stderr));
  return { leader, follower: servers.find((server) => server !== leader) };
}

export const ZOOKEEPER_CLASSES = "/usr/share/java/zookeeper.jar";

/** One node, as `startEtcd`'s. */
export async function startZooKeeper() {
  const server = await spawnZooKeeper(temporaryDirectory(TMPFS), "ZooKeeperServerMain", { forceSync: "no" });
  await server.waitFor(/checkIntervalMs/);
  return server;
}

/** Three nodes that sync to disk, as they do by default. Returns the leader's address. */
export async function startZooKeeperEnsemble(own) {
  const settings = { initLimit: 10, syncLimit: 5 };
  for (const id of [1, 2, 3]) settings[`server.${id}`] = `127.0.0.1:${await freePort()}:${await freePort()}`;
  const servers = [];
  for (const id of [1, 2, 3]) {
    const directory = temporaryDirectory();
    writeFileSync(join(directory, "myid"), `${id}`);
    servers.push(own(await spawnZooKeeper(directory, "quorum.QuorumPeerMain", settings)));
  }
  await Promise.all(servers.map((server) => server.waitFor(/(leading|following) - broadcast/)));
  return servers.find(({ stdout, stderr }) => /leading - broadcast/.test(stdout + stderr)).address;
}

async function spawnZooKeeper(directory, main, more) {
  const port = await freePort();
  const settings = {
    dataDir: directory,
    clientPortAddress: "127.0.0.1",
    clientPort: port,
    maxClientCnxns: 0,
    "admin.enableServer": false,
    ...more,
  };
  const file = join(directory, "zoo.cfg");
  writeFileSync(
    file,
    Object.entries(settings)
      .map(([key, value]) => `${key}=${value}\n`)
      .join(""),
  );
  const classes = `${ZOOKEEPER_CLASSES}:/usr/share/java/slf4j-simple.jar`;
  const server = new Process("java", [
    "-Xmx2g",
    "-XX:+UseParallelGC",
    "-cp",
    classes,
    `org.apache.zookeeper.server.${main}`,
    file,
  ]);
  return Object.assign(server, { address: `127.0.0.1:${port}` });
}
