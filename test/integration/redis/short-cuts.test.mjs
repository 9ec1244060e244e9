// A steady batch skips the recovery's checks, and an uncontended lock skips its records. Neither may change a result.
import { createRequire } from "node:module";
import fc from "fast-check";
import { Redis } from "ioredis";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { acquire, from, Member, open, release } from "../../support/member.mjs";
import { uniqueName } from "../../support/raw-client.mjs";
import { RedisServer } from "../../support/redis.mjs";

const load = (path) => createRequire(import.meta.url)(`../../../dist/src/redis/${path}.js`);
const { decodeBatch, encodeBatch } = load("codec/batch");
const { decodeCall, encodeCall } = load("codec/operations");
const { readLua, Script } = load("script");

const FOREVER = 2 ** 50;
let server;
beforeAll(async () => {
  server = await RedisServer.start({ args: ["--enable-debug-command", "yes"] });
});
afterAll(() => server.stop());

/** A new namespace with the leases 1 to 3. Its batches are steady however slow the machine, unless `times` is changed. */
async function start({ script = new Script(), facts: more } = {}) {
  const redis = new Redis(server.url).on("error", () => {});
  const name = uniqueName();
  const facts = { durable: false, sentinelEpoch: 0, termMs: FOREVER, inDoubt: false, lateMs: 0, ...more };
  const scene = { redis, facts, times: [0, FOREVER], key: (key) => `tenure:{${name}}:${key}` };
  const store = {
    async apply(batch) {
      const steady = batch.steady && scene.times ? [batch.steady[0], ...scene.times] : batch.steady;
      return decodeBatch(script, await script.run(redis, name, encodeBatch({ ...batch, steady }, facts, FOREVER)));
    },
    call: async (call) => decodeCall(script, await script.run(redis, name, encodeCall(call, facts))),
  };
  const member = new Member(store, name);
  await member.catchUp();
  await member.apply([1, 2, 3].flatMap((handle) => from(handle, open)));
  const apply = (commands) => member.apply(commands, { sweep: false, maxWaiters: 1_000 });
  return Object.assign(scene, { member, apply, newcomer: () => new Member(store, name) });
}

/** Lease 1 has just taken "x" in a steady batch. */
async function holding(options, before) {
  const scene = await start(options);
  onTestFinished(() => scene.redis.disconnect());
  await before?.(scene);
  expect(await scene.apply(from(1, acquire(1, "x")))).toMatchObject({ phase: "steady", events: [{ type: "granted" }] });
  return scene;
}

test.for([
  ["a flush", ({ redis }) => redis.flushdb()],
  ["the counter's loss", ({ redis, key }) => redis.del(key("token"))],
  ["a restore in place", ({ redis }) => redis.debug("RELOAD", "NOSAVE")],
  ["a restart that loses nothing", ({ redis }) => redis.save().then(() => server.restart())],
  ["a script's error", ({ redis, key }) => redis.hset(key("meta"), "damaged", 1)],
  ["a Sentinel failover", ({ facts }) => facts.sentinelEpoch++],
  ["a new lineage", ({ facts }) => (facts.lineage = "new"), { durable: true, lineage: "" }],
  [
    "a recovery that another coordinator began",
    async ({ redis, key, newcomer }) => {
      await redis.hset(key("meta"), "damaged", 1);
      await newcomer().apply();
    },
  ],
])("a batch that would be steady applies nothing after %s", async ([, strike, facts]) => {
  const scene = await holding({ facts }, ({ redis }) => redis.save());
  await strike(scene);
  expect(await scene.apply(from(2, acquire(1, "y")))).toMatchObject({ applied: false, events: [] });
});

test("a batch that would be steady is refused once Redis has evicted any key as a cache does", async () => {
  const { redis, apply } = await holding();
  const other = new Redis(server.url, { db: 1 });
  onTestFinished(async () => {
    await server.call("CONFIG", "SET", "maxmemory", 0, "maxmemory-policy", "noeviction");
    other.disconnect();
  });
  // Only this key can go, so the namespace shows no sign of it.
  await other.set("victim", Buffer.alloc(8 << 20), "EX", 1);
  const used = Number(/used_memory:(\d+)/.exec(await redis.info("memory"))[1]);
  await redis.config("SET", "maxmemory-policy", "volatile-ttl", "maxmemory", used - (4 << 20));
  await redis.ping();
  await redis.config("SET", "maxmemory-policy", "allkeys-lru", "maxmemory", 4 * used);
  await expect(apply(from(2, acquire(1, "y")))).rejects.toThrow(/^POLICY/);
});

test.for([
  ["its entry on the roster is due to be written", (scene) => (scene.times = [0, 1])],
  ["the clock has gone back", (scene) => (scene.times = [FOREVER, FOREVER + 1])],
  ["another coordinator has joined", ({ newcomer }) => newcomer().catchUp()],
])("a batch goes through every check when %s", async ([, change]) => {
  const scene = await holding();
  await change(scene);
  const result = await scene.apply(from(2, acquire(1, "y")));
  expect(result).toMatchObject({ phase: "serving", applied: true, events: [{ type: "granted" }] });
});

test("batches stay steady for half a second at most, so a member's entry is always less than a second old", async () => {
  const { member } = await holding();
  const { steady, standing, now } = await member.apply(from(1, release(1)));
  expect(steady.slice(1)).toEqual([now, standing.seenAt + 500]);
});

test("a stream that has been superseded gets no short cut", async () => {
  const { apply, member } = await holding();
  await member.apply(from({ handle: 2, stream: 2 }, open));
  expect((await apply(from(2, acquire(1, "y")))).events).toMatchObject([{ type: "superseded" }]);
});

test.for([
  ["is shared", [...from(2, acquire(1, "y", { shared: true })), ...from(3, acquire(1, "y"))]],
  ["names it second", [...from(2, acquire(1, "z", { also: ["y"] })), ...from(3, acquire(1, "y"))]],
  [
    "follows a keepalive",
    [...from(2, { type: "keep_alive", number: 1 }, acquire(1, "y")), ...from(3, acquire(1, "y"))],
  ],
  [
    "is in an open",
    [...from({ handle: 2, stream: 2 }, { ...open, requests: [{ id: 1, name: "y" }] }), ...from(3, acquire(1, "y"))],
  ],
  [
    "waits for a holder that lets go and asks again",
    [...from(2, acquire(1, "x")), ...from(1, release(1), acquire(2, "x"))],
  ],
])("the short cut does not pass an earlier request of the batch that %s", async ([, commands]) => {
  const { events } = await (await holding()).apply(commands);
  expect(events.filter(({ type }) => type === "granted")).toMatchObject([{ handle: 2 }]);
});

test("the short cut gives the same answers and leaves the same locks as the long way", async () => {
  const files = readLua().set("locks/uncontended.lua", "return { apply = function() return false end }");
  const scripts = [new Script(), new Script(files)];
  const wanted = fc.record({ name: fc.constantFrom(..."abcdefgh"), kind: fc.constantFrom(0, 0, 0, 1), gap: fc.nat(1) });
  const step = fc.oneof(wanted, fc.nat(20));
  const batches = fc.array(fc.tuple(fc.integer({ min: 1, max: 3 }), fc.array(step, { minLength: 1 })), { size: "+1" });
  const outcomeOn = async (script, list) => {
    const { apply, member, redis, key } = await start({ script });
    const [answers, tokens, live] = [[], new Set(), { 1: [], 2: [], 3: [] }];
    let id = 0;
    for (const [handle, steps] of list.slice(0, 20)) {
      const commands = steps.flatMap((each) => {
        if (typeof each === "number") return live[handle].splice(each % (live[handle].length || 1), 1).map(release);
        id += 1 + each.gap;
        live[handle].push(id);
        return acquire(id, each.name, each.kind ? { shared: true } : undefined);
      });
      const { events } = await apply(from(handle, ...commands));
      for (const { token } of events)
        if (token) expect(tokens.size, "a new token").toBeLessThan(tokens.add(token).size);
      const told = events.flatMap(({ type, handle, id, count = 1 }) => Array(count).fill(`${handle} ${type} ${id}`));
      answers.push(told.sort());
    }
    const { locks } = await member.call("listLocks", { prefix: "", cursor: "0" });
    const holders = locks.flatMap((lock) => lock.holders);
    expect(holders.filter(({ token }) => !tokens.has(Number(token)))).toEqual([]);
    const stored = await Promise.all(
      ["locks", "requests:a1", "requests:a2", "requests:a3"].map(async (each) => (await redis.hkeys(key(each))).sort()),
    );
    redis.disconnect();
    return { answers, stored };
  };
  const same = async (list) => {
    expect(await outcomeOn(scripts[0], list)).toEqual(await outcomeOn(scripts[1], list));
  };
  await fc.assert(fc.asyncProperty(batches, same), { seed: 1, numRuns: 40 });
});
