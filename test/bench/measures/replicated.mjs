// Each service as people run it: on three nodes that outlast the loss of one.
import { Coordinator } from "../../support/coordinator.mjs";
import { initialise } from "../../support/redis.mjs";
import { startSentinelSet } from "../peers/sentinels.mjs";
import { startEtcdCluster, startZooKeeperEnsemble } from "../peers/servers.mjs";
import { interleave, summarize } from "../report.mjs";
import { resultOf, startWorker } from "../rig.mjs";

const WORKS = {
  "256 names in flight": { names: 256 },
  "64 clients, one request each": { names: 64, clients: 64 },
  "one cycle at a time": { names: 1, newNames: true },
};

export async function replicated(rig, rounds) {
  const own = (stoppable) => rig.borrow(stoppable);
  const { url: redis } = await startSentinelSet(own);
  await initialise(redis);
  const start = async () => own(await Coordinator.start({ redis, maxTtl: "30s" })).address;
  // Clients of the other two are given the leader, which is their shortest way.
  const servers = {
    address: `${await start()},${await start()}`,
    etcd: (await startEtcdCluster(own)).leader.address,
    zooKeeper: await startZooKeeperEnsemble(own),
  };
  const run = (contender, work) =>
    resultOf(startWorker("locks", { ...servers, contender, work: "cycles", durationMs: 2_000, ...work }));
  await run("ZooKeeper", { names: 256, warmUpMs: 15_000 });
  for (const [title, work] of Object.entries(WORKS)) {
    const measure = (contender) => run(contender, { ...work, warmUpMs: 2_000 });
    summarize(`Replicated: ${title}`, await interleave(["Tenure", "etcd", "ZooKeeper"], rounds, measure));
  }
}
