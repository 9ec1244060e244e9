import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, Process, temporaryDirectory } from "../../support/process.mjs";
import { callRedis, RedisServer } from "../../support/redis.mjs";
import { until } from "../../support/topologies/node.mjs";

/** A primary, two replicas and three Sentinels, with none of the fault tests' relays between them. */
export async function startSentinelSet(own) {
  const primary = own(await RedisServer.start({ args: ["--repl-diskless-sync-delay", "0"] }));
  const follow = async () => own(await RedisServer.start({ args: ["--replicaof", "127.0.0.1", `${primary.port}`] }));
  const [replicas, sentinels] = [[await follow(), await follow()], []];
  const online = async () => (await primary.call("INFO", "replication")).match(/state=online/g)?.length === 2;
  await until("the replicas' first copy", online);

  const ports = [await freePort(), await freePort(), await freePort()];
  for (const port of ports) {
    const file = join(temporaryDirectory(), "sentinel.conf");
    writeFileSync(file, `bind 127.0.0.1\nport ${port}\nsentinel monitor locks 127.0.0.1 ${primary.port} 2\n`);
    sentinels.push(own(new Process(primary.binary, [file, "--sentinel"])));
    await sentinels.at(-1).waitFor(/\+monitor/);
  }
  for (const port of ports) {
    const acquainted = async () => (await callRedis({ port }, ["SENTINEL", "SENTINELS", "locks"])).length === 2;
    await until("the Sentinels to meet", acquainted);
  }
  return { url: `redis+sentinel://${ports.map((port) => `127.0.0.1:${port}`).join()}/locks`, replicas, sentinels };
}
