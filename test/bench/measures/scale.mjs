// Tenure alone, with very many leases, locks and waiters.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "tenure";
import { interleave, summarize, verdict } from "../report.mjs";
import { meterCpu, peakMemoryMiB, resultOf, startCounting, startWorker, TTL_MS } from "../rig.mjs";

async function startSwarm(rig, settings) {
  const swarm = rig.borrow(startCounting("swarm", { connections: 50, prefix: "own", ...settings }));
  await swarm.waitFor(/^ready/m);
  return swarm;
}

const each = ({ coordinator, redis }, count) => ({ coordinatorUs: coordinator / count, redisUs: redis / count });
const totalUs = ({ coordinatorUs, redisUs }) => coordinatorUs + redisUs;

export async function leases(rig) {
  const [count, durationMs, { redis }] = [100_000, 40_000, await rig.tenure()];
  const coordinator = await rig.coordinator();
  const swarm = await startSwarm(rig, { address: coordinator.address, namespace: randomUUID(), count });
  const [before, cpu] = [await swarm.tally(), meterCpu({ coordinator, redis })];
  await sleep(durationMs);
  const [used, { renewed, lost, longestGapMs }] = [cpu(), await swarm.tally()];
  const figures = {
    lost,
    longestGapMs,
    cores: used.coordinator / 1_000 / durationMs,
    peakMiB: peakMemoryMiB(coordinator),
  };
  summarize(`${count} leases for ${durationMs / 1_000} s`, {
    Tenure: [{ ...figures, ...each(used, renewed - before.renewed) }],
  });
  verdict("leases lost", lost, { atMost: 0 });
  verdict("longest gap between a lease's renewals, in ms", longestGapMs, { atMost: TTL_MS });
  verdict("cores", figures.cores, { atMost: 1 });
  verdict("MiB", figures.peakMiB, { atMost: 1_536 });
}

export async function growth(rig, rounds) {
  const { address, coordinator, redis } = await rig.tenure();
  const handOffs = await interleave([1_000, 10_000], rounds, async (waiters) => {
    const clients = await Promise.all(Array.from({ length: 4 }, () => connect({ address })));
    let handedOn = 0;
    // Each queues again as it lets go, so the queue keeps its length.
    const queue = async (_, index) => {
      for (; ; handedOn++) await (await clients[index % 4].acquire("crowded")).release();
    };
    const ended = Promise.allSettled(Array.from({ length: waiters }, queue));
    await sleep(1_500);
    const [before, cpu] = [handedOn, meterCpu({ coordinator, redis })];
    await sleep(2_500);
    const cost = each(cpu(), handedOn - before);
    await Promise.all([ended, ...clients.map((client) => client.close())]);
    return cost;
  });
  const queues = summarize("CPU for a hand-off, by waiters", handOffs);
  verdict("times the cost", totalUs(queues[10_000]) / totalUs(queues[1_000]), { atMost: 1.3 });

  const keepAlives = await interleave([10_000, 100_000], Math.min(rounds, 3), async (locks) => {
    const own = await rig.coordinator();
    const swarm = await startSwarm(rig, {
      address: own.address,
      namespace: randomUUID(),
      count: 1_000,
      locksEach: locks / 1_000,
      renewMs: 200,
    });
    await sleep(1_000);
    const [before, cpu] = [await swarm.tally(), meterCpu({ coordinator: own, redis })];
    await sleep(3_000);
    const cost = each(cpu(), (await swarm.tally()).renewed - before.renewed);
    await rig.giveBack();
    return cost;
  });
  const held = summarize("CPU for a keepalive, by locks held", keepAlives);
  verdict("times the cost", totalUs(held[100_000]) / totalUs(held[10_000]), { atMost: 1.3 });
}

export async function drop(rig) {
  const [count, allowedMs] = [10_000, 2_000];
  const samples = await interleave([count, 100], 1, async (connections) => {
    const { address } = await rig.coordinator();
    const settings = { address, namespace: randomUUID(), count, prefix: "wanted" };
    const holders = await startSwarm(rig, { ...settings, connections });
    const waiters = await startSwarm(rig, settings);
    await sleep(TTL_MS / 3);
    const graceEndsAt = Date.now() + TTL_MS / 3;
    await holders.stop();
    await sleep(graceEndsAt + allowedMs - Date.now());
    const inTime = (await waiters.tally()).granted;
    await sleep(TTL_MS);
    const { granted, lastGrantAt, lost } = await waiters.tally();
    await rig.giveBack();
    return { inTime, handedOn: granted, lastMsAfterGrace: lastGrantAt - graceEndsAt, healthyLost: lost };
  });
  const result = summarize(`${count} clients dropped at once, by connections`, samples);
  for (const [connections, { inTime, healthyLost }] of Object.entries(result)) {
    verdict(`${connections} connections: locks handed on within 2 s of the grace`, inTime, { atLeast: count });
    verdict(`${connections} connections: healthy leases lost`, healthyLost, { atMost: 0 });
  }
}

export async function cost(rig, rounds) {
  const { address, coordinator, redis } = await rig.tenure();
  const samples = await interleave([256, 1], rounds, async (names) => {
    const cpu = meterCpu({ coordinator, redis });
    const { cycles } = await resultOf(
      startWorker("locks", { contender: "Tenure", address, work: "count", names, durationMs: 3_000 }),
    );
    return each(cpu(), cycles);
  });
  summarize("CPU for a lock cycle, by names in flight", samples);
}
