import { Redis } from "ioredis";
import { Mutex } from "redis-semaphore";
import Redlock from "redlock";
import { connect } from "tenure";

/** How often the libraries ask again for a held lock. It is redis-semaphore's default, and far below redlock's. */
const POLL_MS = 10;

/** Each opens one client, with a connection of its own: `{ acquire(name) -> { release() }, close() }`. */
export const contenders = {
  tenure: ({ address, ttlMs, graceMs }) => connect({ address, ttlMs, dropGraceMs: graceMs }),

  async redlock({ redisUrl, ttlMs }) {
    const redis = await openRedis(redisUrl);
    const redlock = new Redlock([redis], { retryCount: -1, retryDelay: POLL_MS, retryJitter: POLL_MS / 2 });
    return { acquire: (name) => redlock.acquire([`redlock:${name}`], ttlMs), close: () => redis.quit() };
  },

  async "redis-semaphore"({ redisUrl, ttlMs }) {
    const redis = await openRedis(redisUrl);
    const options = { lockTimeout: ttlMs, acquireTimeout: 600_000, retryInterval: POLL_MS };
    const acquire = async (name) => {
      const mutex = new Mutex(redis, name, options);
      await mutex.acquire();
      return mutex;
    };
    return { acquire, close: () => redis.quit() };
  },
};

async function openRedis(url) {
  const redis = new Redis(url, { lazyConnect: true });
  await redis.connect();
  return redis;
}
