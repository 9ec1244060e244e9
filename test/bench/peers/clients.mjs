import { Redis } from "ioredis";
import { Mutex } from "redis-semaphore";
import Redlock from "redlock";
import { connect } from "tenure";
import { openEtcd } from "./etcd.mjs";
import { openFloor } from "./floor.mjs";
import { openZooKeeper } from "./zookeeper.mjs";

/**
 * Each opens one client, with a connection of its own: `{ acquire(name) -> { release() }, close() }`.
 * The libraries keep their defaults, except that they never give up. A tuned one pipelines, and polls every 10 ms.
 */
export const contenders = {
  Tenure: ({ address, ttlMs, graceMs }) => connect({ address, ttlMs, dropGraceMs: graceMs }),
  redlock: (settings) => openRedlock(settings, false),
  "redlock, tuned": (settings) => openRedlock(settings, true),
  "redis-semaphore": (settings) => openSemaphore(settings, false),
  "redis-semaphore, tuned": (settings) => openSemaphore(settings, true),
  etcd: openEtcd,
  ZooKeeper: openZooKeeper,
  "the floor": openFloor,
};

async function openRedlock({ redisUrl, ttlMs }, tuned) {
  const redis = await openRedis(redisUrl, tuned);
  const redlock = new Redlock([redis], { retryCount: -1, ...(tuned && { retryDelay: 10, retryJitter: 5 }) });
  return { acquire: (name) => redlock.acquire([`redlock:${name}`], ttlMs), close: () => redis.quit() };
}

async function openSemaphore({ redisUrl, ttlMs }, tuned) {
  const redis = await openRedis(redisUrl, tuned);
  const options = { lockTimeout: ttlMs, acquireTimeout: 600_000 };
  const acquire = async (name) => {
    const mutex = new Mutex(redis, name, options);
    await mutex.acquire();
    return mutex;
  };
  return { acquire, close: () => redis.quit() };
}

async function openRedis(url, enableAutoPipelining) {
  const redis = new Redis(url, { lazyConnect: true, enableAutoPipelining });
  await redis.connect();
  return redis;
}
