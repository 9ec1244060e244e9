// What it costs Redis that many namespaces each have one lock.
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "tenure";
import { Coordinator } from "../../support/coordinator.mjs";
import { initialise, RedisServer } from "../../support/redis.mjs";
import { interleave, summarize, verdict } from "../report.mjs";
import { meterCpu, meterScripts, TTL_MS } from "../rig.mjs";

const COUNT = 1_000;
const KEEPALIVES_PER_SECOND = (COUNT * 3_000) / TTL_MS;

async function measure(rig, coordinators) {
  const redis = rig.borrow(await RedisServer.start());
  await initialise(redis.url);
  const addresses = [];
  while (addresses.length < coordinators)
    addresses.push(rig.borrow(await Coordinator.start({ redis, maxTtl: "30s" })).address);
  const clients = [];
  for (let index = 0; index < COUNT; index++) {
    const address = addresses[index % coordinators];
    clients.push(await connect({ address, namespace: `tenant-${index}`, ttlMs: TTL_MS }));
    await clients[index].acquire("held");
  }
  await sleep(TTL_MS / 2);
  const cpu = meterCpu({ redis });
  const { calls, seconds } = await meterScripts(redis, () => sleep(TTL_MS));
  const percentOfCore = cpu().redis / seconds / 1e4;
  await Promise.all(clients.map((client) => client.close()));
  await rig.giveBack();
  return { scriptsPerSecond: calls / seconds, percentOfCore };
}

export async function namespaces(rig) {
  const samples = await interleave([1, 2], 1, (coordinators) => measure(rig, coordinators));
  const result = summarize(`Redis with ${COUNT} namespaces of one lock each, by coordinators`, samples);
  for (const [count, { scriptsPerSecond }] of Object.entries(result))
    verdict(`scripts for each keepalive, with ${count}`, scriptsPerSecond / KEEPALIVES_PER_SECOND, { atMost: 1.5 });
}
