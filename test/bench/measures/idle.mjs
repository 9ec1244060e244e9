// What jobs and watches cost Redis while nothing happens to them.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "tenure";
import { initialise, RedisServer } from "../../support/redis.mjs";
import { interleave, summarize, verdict } from "../report.mjs";
import { meterScripts } from "../rig.mjs";

/** Longer than a worker's long poll, so that every worker has begun its second. */
const SETTLE_MS = 2_500;
const IDLE_MS = 4_000;
const CYCLES = { 1: 1_500, 256: 25_600 };

async function idleCost(redis) {
  await sleep(SETTLE_MS);
  const { calls, us, seconds } = await meterScripts(redis, () => sleep(IDLE_MS));
  return { scriptsPerSecond: calls / seconds, redisMsPerSecond: us / 1_000 / seconds };
}

/** Each sample has a Redis of its own, since a namespace that has been used goes on being swept. */
async function withClient(rig, measure) {
  const redis = rig.borrow(await RedisServer.start());
  await initialise(redis.url);
  const { address } = await rig.coordinator({ redis });
  const client = await connect({ address });
  try {
    return await measure(client, redis);
  } finally {
    await client.close();
    await rig.giveBack();
  }
}

export async function idleJobs(rig, rounds) {
  const schedule = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
  const samples = await interleave([100, 1_000], rounds, (count) =>
    withClient(rig, async (client, redis) => {
      const define = () => client.job(randomUUID(), { schedule, produce() {} });
      const jobs = await Promise.all(Array.from({ length: count }, define));
      const cost = await idleCost(redis);
      await Promise.all(jobs.map((job) => job.close()));
      return cost;
    }),
  );
  const result = summarize("Daily jobs of which none is due, by their number", samples);
  for (const [count, { scriptsPerSecond }] of Object.entries(result))
    verdict(`scripts a second with ${count} jobs`, scriptsPerSecond, { atMost: 10 });
  const growth = result[1_000].redisMsPerSecond / result[100].redisMsPerSecond;
  verdict("Redis's CPU with ten times the jobs", growth, { atMost: 2 });
}

async function cycleCost(client, redis, inFlight) {
  const cycle = async (_, index) => {
    for (let left = CYCLES[inFlight] / inFlight; left > 0; left--)
      await client.withLock(`unwatched/${index}`, () => {});
  };
  const { us } = await meterScripts(redis, () => Promise.all(Array.from({ length: inFlight }, cycle)));
  return us / CYCLES[inFlight];
}

export async function watch(rig, rounds) {
  const samples = await interleave(["without", "with"], rounds, (side) =>
    withClient(rig, async (client, redis) => {
      await cycleCost(client, redis, 256);
      if (side === "with") await client.watch("watched").next();
      const { scriptsPerSecond } = await idleCost(redis);
      return {
        idleScriptsPerSecond: scriptsPerSecond,
        serialCycleUs: await cycleCost(client, redis, 1),
        batchedCycleUs: await cycleCost(client, redis, 256),
      };
    }),
  );
  const result = summarize("Redis with a watch and without: idle, and for each cycle of other locks", samples);
  const added = result.with.idleScriptsPerSecond - result.without.idleScriptsPerSecond;
  verdict("scripts a second that an idle watch adds", added, { atMost: 2 });
  for (const figure of ["serialCycleUs", "batchedCycleUs"])
    verdict(`${figure} with a watch over without`, result.with[figure] / result.without[figure], { atMost: 1.2 });
}
