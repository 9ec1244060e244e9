import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { Deployment, expectKept, nextRecovery } from "../../support/failover.mjs";
import { failureOf, sdk } from "../../support/scene.mjs";
import { RedisCluster, SentinelSet, SingleRedis } from "../../support/topologies/index.mjs";

vi.setConfig({ testTimeout: 300_000 });

const restartAfter = (ms) => (primary) => sleep(ms).then(() => primary.restart());
const leaveDead = () => {};

test.concurrent.for([
  ["an empty restart after 7 s", 15_000, SingleRedis, restartAfter(7_000)],
  ["a Sentinel failover", 15_000, SentinelSet, leaveDead, 3_000],
  ["a Cluster failover", 15_000, RedisCluster, leaveDead, 3_000],
  ["an empty restart after 30 s", 120_000, SingleRedis, restartAfter(30_000)],
  ["a Sentinel failover after 30 s", 120_000, SentinelSet, leaveDead, 30_000],
])("%s costs no holder with a TTL of %i ms its lock or token", async ([, ttlMs, kind, recover, downAfterMs]) => {
  await using deployment = await Deployment.start(kind, { ttlMs, downAfterMs });
  // With the short TTL the holders span the interval between keepalives, so one meets the outage at the worst time.
  const locks = [];
  for (let index = 0; index < 10; index++) {
    locks.push(await (await deployment.client()).acquire(`lock/${index}`));
    await sleep(ttlMs === 15_000 ? 500 : 0);
  }
  const rival = await deployment.client();
  const primary = await deployment.redis.primary();
  const recovery = nextRecovery(deployment.coordinators[0]);
  const killedAt = Date.now();
  await primary.stop();
  await recover(primary);

  const { time, recoveryMs } = await recovery;
  expect(recoveryMs).toBeLessThanOrEqual(ttlMs + 1_000);
  expect(await failureOf(rival.tryAcquire("new"))).toBeInstanceOf(sdk.UnavailableError);
  // A token is Redis's clock in microseconds.
  const lateMs = Number((await rival.acquire("new")).token) / 1000 - (Date.parse(time) + recoveryMs);
  expect(Math.abs(lateMs)).toBeLessThan(2_000);
  const losses = locks.filter((lock) => !lock.held).map((lock) => lock.signal.reason.message);
  expect(losses, `Redis was back after ${Date.parse(time) - killedAt} ms`).toEqual([]);
  for (const lock of locks) await expectKept(lock, rival);
});
