// The recovery window, by calling the script as a coordinator would, with facts that have gone stale on the way.
import { createRequire } from "node:module";
import { Redis } from "ioredis";
import { afterAll, beforeAll, expect, test } from "vitest";
import { uniqueName } from "../../support/raw-client.mjs";
import { RedisServer } from "../../support/redis.mjs";

const load = (path) => createRequire(import.meta.url)(`../../../dist/src/redis/${path}.js`);
const { decodeBatch, encodeBatch } = load("codec");
const script = new (load("script").Script)();
const MAX_TTL_MS = 600_000;
const HOUR_MS = 3_600_000;

let server;
let redis;
beforeAll(async () => {
  server = await RedisServer.start();
  redis = new Redis(server.url);
});
afterAll(() => {
  redis.disconnect();
  return server.stop();
});

/** Resolves with the time until grants resume. */
async function windowOf(namespace, facts) {
  const [, replicationId] = /master_replid:(\w+)/.exec(await redis.info("replication"));
  const batch = { namespace, epoch: 0, lastToken: 0, route: "a.1", maxTtlMs: MAX_TTL_MS, sweep: true, commands: [] };
  const input = encodeBatch(batch, { durable: false, replicationId, sentinelEpoch: 0, termMs: HOUR_MS, ...facts });
  return decodeBatch(script, await script.run(redis, namespace, input)).recoveryMs;
}

test("a term backdates a window only for the history in which it was seen", async () => {
  expect(await windowOf(uniqueName())).toBe(0);
  expect(await windowOf(uniqueName(), { replicationId: "before a promotion" })).toBeGreaterThan(MAX_TTL_MS - 60_000);
});

test("a new Sentinel epoch opens a window that uptime does not shorten", async () => {
  const namespace = uniqueName();
  await windowOf(namespace);
  expect(await windowOf(namespace, { sentinelEpoch: 2, termMs: 0 })).toBe(MAX_TTL_MS + 1_000);
});

test("backdating cuts short no stored lease or window, and a far expiry makes no more than a whole one", async () => {
  const returnWith = async (store) => {
    const namespace = uniqueName();
    await windowOf(namespace);
    await store(`tenure:{${namespace}}`);
    await redis.hset(`tenure:{${namespace}}:meta`, "run_id", "another shard");
    return await windowOf(namespace);
  };
  expect(await returnWith(() => {})).toBe(0);
  expect(await returnWith((key) => redis.zadd(`${key}:expiries`, Date.now() + 90_000, "a"))).toBeGreaterThan(60_000);
  expect(await returnWith((key) => redis.hset(`${key}:meta`, "ends_at", Date.now() + 90_000))).toBeGreaterThan(60_000);
  expect(await returnWith((key) => redis.zadd(`${key}:expiries`, Date.now() + HOUR_MS, "a"))).toBe(MAX_TTL_MS + 1_000);
});
