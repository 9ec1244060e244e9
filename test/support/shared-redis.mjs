// A Redis grants nothing until it is older than a recovery, so the files of a run share one and wait only once.
// A test that stops, flushes or configures Redis starts a `RedisServer` of its own.
import { inject } from "vitest";
import { callRedis } from "./redis.mjs";

/** For tests that draw their namespaces at random. */
export function sharedRedis(db = 0) {
  const port = inject("redisPort");
  return { port, url: `redis://127.0.0.1:${port}/${db}`, call: (...command) => callRedis({ port, db }, command) };
}

/** An empty database, for tests that name their namespaces or use the default one. */
export async function emptyDatabase() {
  return sharedRedis(await sharedRedis().call("INCR", "databases"));
}
