import { Redis } from "ioredis";
import { Mutex } from "redis-semaphore";
import Redlock from "redlock";
import { connect } from "tenure";

/**
 * Each opens one client, with a connection of its own: `{ acquire(name) -> { release() }, close() }`.
 * The libraries keep their defaults, except that they never give up.
 */
export const contenders = {
  tenure: ({ address, ttlMs, graceMs }) => connect({ address, ttlMs, dropGraceMs: graceMs }),

  redlock: (settings) => openRedlock(settings, {}),

  /** As often as redis-semaphore. Its own default is 200 ms. */
  "redlock, 10 ms poll": (settings) => openRedlock(settings, { retryDelay: 10, retryJitter: 5 }),

  async "redis-semaphore"({ redisUrl, ttlMs }) {
    const redis = await openRedis(redisUrl);
    const options = { lockTimeout: ttlMs, acquireTimeout: 600_000 };
    const acquire = async (name) => {
      const mutex = new Mutex(redis, name, options);
      await mutex.acquire();
      return mutex;
    };
    return { acquire, close: () => redis.quit() };
  },
};

async function openRedlock({ redisUrl, ttlMs }, options) {
  const redis = await openRedis(redisUrl);
  const redlock = new Redlock([redis], { retryCount: -1, ...options });
  return { acquire: (name) => redlock.acquire([`redlock:${name}`], ttlMs), close: () => redis.quit() };
}

async function openRedis(url) {
  const redis = new Redis(url, { lazyConnect: true });
  await redis.connect();
  return redis;
}
