import { describe, expect, test } from "vitest";
import { aclFix, doctor } from "../../support/failover.mjs";
import { freePort, tenure } from "../../support/process.mjs";
import { RedisServer } from "../../support/redis.mjs";
import { expectServes, makeRedisTls } from "../../support/secure-redis.mjs";

const SECRET = "hunter2";
const tls = await makeRedisTls();

async function expectRefusal(url, cause, args = []) {
  const result = await tenure(["serve", "--listen", "127.0.0.1:0", "--redis", url, ...args]).exited;
  expect(result).toMatchObject({ code: 69, stdout: "", stderr: expect.stringMatching(cause) });
  expect(result.stderr).not.toContain(SECRET);
}

describe.concurrent("tenure serve", () => {
  test("works over mutual TLS, without CONFIG, as a user with only what doctor asks for", async () => {
    await using redis = await tls.startRedis(["--user", "locks", "on", `>${SECRET}`, "--rename-command", "CONFIG", ""]);
    const url = `rediss://locks:${SECRET}@${redis.tlsAddress}/3`;
    const refused = await doctor(url, ...tls.identify);
    expect(refused.code).toBe(69);
    await redis.call(...aclFix(refused));
    await redis.call("ACL", "LOG", "RESET");
    const output = await expectServes(url, tls.identify);
    expect(output + refused.stdout + refused.stderr).not.toContain(SECRET);
    // A refused hint would cost only time, so the hand-off alone does not show it.
    expect(await redis.call("ACL", "LOG")).toEqual([]);
    expect(await redis.call("INFO", "keyspace")).toMatch(/^# Keyspace\s+db3:/);
  });

  test("names what is wrong with TLS, and needs no client certificate unless Redis does", async () => {
    await using redis = await tls.startRedis([], SECRET);
    const url = `rediss://:${SECRET}@${redis.tlsAddress}`;
    await expectRefusal(url, /certificate/);
    await expectRefusal(url, /certificate required|alert/, tls.trust);
    await expectRefusal(url.replace("rediss", "redis"), /needs a rediss URL/);
    await expectRefusal(redis.url.replace("redis", "rediss"), /one without it a redis URL/, tls.trust);
    await redis.call("CONFIG", "SET", "tls-auth-clients", "no");
    expect(await doctor(url, ...tls.trust)).toMatchObject({ code: 0 });
  });

  test.for([
    [["--rename-command", "ZADD", ""], /missing or not allowed: ZADD\b/],
    [["--rename-command", "EVALSHA", "other"], /missing or not allowed: EVALSHA\b/],
    [["--rename-command", "EVAL", ""], /missing or not allowed: EVAL\b/],
    [["--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lru"], /allkeys-lru lets Redis evict locks/],
  ])("refuses a Redis with %j", async ([args, cause]) => {
    await using redis = await RedisServer.start({ args, password: SECRET });
    await expectRefusal(redis.url, cause);
  });

  test("refuses a user who lacks a permission, with a fix that suits one who has all keys", async () => {
    await using redis = await RedisServer.start();
    await redis.call("ACL", "SETUSER", "locks", "on", `>${SECRET}`, "~*", "+@all", "-spop");
    const url = `redis://locks:${SECRET}@127.0.0.1:${redis.port}`;
    await expectRefusal(url, /not allowed: PUBLISH, SUBSCRIBE, SPOP\. .*ACL SETUSER locks /);
    await redis.call(...aclFix(await doctor(url)));
    expect(await doctor(url)).toMatchObject({ code: 0 });
  });

  test("refuses a replica, and a URL for another topology", async () => {
    await using redis = await RedisServer.start({ args: ["--replicaof", "127.0.0.1", `${await freePort()}`] });
    await expectRefusal(redis.url, /not a primary/);
    await expectRefusal(`redis+cluster://127.0.0.1:${redis.port}`, /cluster support disabled/);
    await expectRefusal(`redis+sentinel://127.0.0.1:${redis.port}/main`, /not a Sentinel/);
  });
});

test.concurrent("tenure doctor prints each check with its fix, fails by its status, and writes nothing", async () => {
  await using redis = await RedisServer.start({ password: SECRET });
  const run = (...args) => tenure(["doctor", ...args], { env: { ...process.env, TENURE_REDIS: redis.url } }).exited;
  const healthy = await run("--ttl", "15s");
  expect(healthy).toMatchObject({ code: 0, stderr: "" });
  expect(healthy.stdout).toMatch(
    /^ok +primary .*\nok +server .*\nok +commands .*\nok +eviction .*\nok +outage .* 8550 ms\n$/,
  );
  expect(await run("--ttl", "1s")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^warn +outage/m) });

  await redis.call("CONFIG", "SET", "maxmemory", "64mb", "maxmemory-policy", "allkeys-lfu");
  const text = await run();
  expect(text).toMatchObject({ code: 69, stdout: expect.stringMatching(/^fail +eviction .*\n +fix: set maxmemory-/m) });
  const json = await doctor(redis.url);
  expect(json.code).toBe(69);
  const detail = `127.0.0.1:${redis.port}: maxmemory-policy allkeys-lfu lets Redis evict locks`;
  expect(json.findings).toContainEqual({ status: "fail", check: "eviction", detail, fix: expect.any(String) });
  const mistyped = await run("--redis", `${redis.url}/x`);
  expect(mistyped.code).toBe(64);
  expect(JSON.stringify([healthy, text, json, mistyped])).not.toContain(SECRET);
  expect(await redis.call("DBSIZE")).toBe(0);
});
