import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { Deployment, doctor, expectKept, nextRecovery } from "../../support/failover.mjs";
import { RedisCluster, SentinelSet, SingleRedis } from "../../support/topologies/index.mjs";

vi.setConfig({ maxConcurrency: 6, testTimeout: 300_000 });

const restartAfter = (ms) => (primary) => sleep(ms).then(() => primary.restart());
const leaveDead = () => {};

test.concurrent.for([
  ["an empty restart after 7 s", 15_000, SingleRedis, restartAfter(7_000)],
  ["a Sentinel failover", 15_000, SentinelSet, leaveDead, 3_000],
  ["a Cluster failover", 15_000, RedisCluster, leaveDead, 3_000],
  ["an empty restart after 30 s", 120_000, SingleRedis, restartAfter(30_000)],
  ["a Sentinel failover after 30 s", 120_000, SentinelSet, leaveDead, 30_000],
])("%s costs no holder with a TTL of %i ms its lock or token", async ([, ttlMs, kind, recover, downAfterMs]) => {
  // These time-outs leave no room for a split vote. The next test's do.
  await using deployment = await Deployment.start(kind, { ttlMs, downAfterMs, candidates: 2, coordinators: 2 });
  await expectNoLoss(deployment, (primary) => primary.stop().then(() => recover(primary)));
  // The views have outlasted the outage.
  const [, outcome] = await deployment.coordinators[0].process.waitFor(/"outcome":"(\w+)"/);
  expect(["kept", "rebuilt"]).toContain(outcome);
});

test.concurrent("with the settings that doctor gives, a split Sentinel vote costs no holder its lock", async () => {
  const defaults = { downAfterMs: 30_000, failoverTimeoutMs: 180_000 };
  await using deployment = await Deployment.start(SentinelSet, { ttlMs: 20_000, ...defaults });
  const { redis } = deployment;
  const warnings = async () => (await doctor(redis.url, "--ttl", "20s")).findings.filter(({ fix }) => fix);
  const [{ fix }] = await warnings();
  for (const sentinel of redis.sentinels) await sentinel.call(.../SENTINEL SET [^,]+/.exec(fix)[0].split(" "));
  expect(await warnings()).toEqual([]);

  await expectNoLoss(deployment, () => redis.killWithSplitVote());
  for (const { process } of redis.sentinels) expect(process.stdout).toContain("-failover-abort-not-elected");
});

async function expectNoLoss(deployment, breakRedis) {
  const { ttlMs } = deployment;
  // With a short TTL the holders span the interval between keepalives, so one meets the outage at the worst time.
  const locks = [];
  for (let index = 0; index < 10; index++) {
    locks.push(await (await deployment.client()).acquire(`lock/${index}`));
    await sleep(ttlMs <= 20_000 ? ttlMs / 30 : 0);
  }
  const rival = await deployment.client();
  const primary = await deployment.redis.primary();
  const recovery = nextRecovery(deployment.coordinators[0]);
  const killedAt = Date.now();
  await breakRedis(primary);

  const { time, recoveryMs } = await recovery;
  expect(recoveryMs).toBeLessThanOrEqual(ttlMs + 1_000);
  await rival.acquire("new");
  const losses = locks.filter((lock) => !lock.held).map((lock) => lock.signal.reason.message);
  const elections = deployment.redis.sentinels.flatMap(({ process }) =>
    process.stdout.match(/^.*[+-](try-)?failover.*/gm),
  );
  expect(losses, `Redis was back after ${Date.parse(time) - killedAt} ms\n${elections.join("\n")}`).toEqual([]);
  for (const lock of locks) await expectKept(lock, rival);
}
