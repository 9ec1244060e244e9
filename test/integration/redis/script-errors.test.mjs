// An error is injected at each write of a script in turn, on a real Redis.
import { createRequire } from "node:module";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Coordinator } from "../../support/coordinator.mjs";
import { acquire, from, Member, OWNER, open, release } from "../../support/member.mjs";
import { tenure } from "../../support/process.mjs";
import { uniqueName } from "../../support/raw-client.mjs";
import { RedisServer } from "../../support/redis.mjs";
import { eventually, failureOf, sdk } from "../../support/scene.mjs";

const load = (path) => createRequire(import.meta.url)(`../../../dist/src/redis/${path}.js`);
const { readLua, Script } = load("script");
const { RedisStore } = load("store");
const { parseRedisUrl } = load("url");

/** Counts down a key at each write, and raises an error in place of the one at zero. */
const SABOTAGE = `
local real, reads = redis, ' TIME INFO GET EXISTS HGET HMGET HKEYS HLEN HSCAN LLEN LINDEX LRANGE ZCARD ZCOUNT ZSCORE '
local redis = { pcall = real.pcall, sha1hex = real.sha1hex, error_reply = real.error_reply }
function redis.call(command, ...)
  local writes = not (string.find(reads, ' ' .. command .. ' ') or string.find(command, '^ZRANGE') or command == 'ZLEXCOUNT')
  if writes and real.call('DECR', 'countdown:' .. KEYS[1]) == 0 then return real.call('NO-SUCH-COMMAND') end
  return real.call(command, ...)
end`.replaceAll("\n", " ");

/** As the private Redis's, so that a new namespace grants at once. */
const disk = { trust: { lineage: "", lineageMs: Date.now(), acknowledge() {} } };
let redis;
let store;
beforeAll(async () => {
  redis = await RedisServer.start();
  const files = readLua();
  files.set("context.lua", SABOTAGE + files.get("context.lua"));
  store = await RedisStore.open({ target: parseRedisUrl(redis.url), disk, script: new Script(files) });
});
afterAll(() => {
  store.close();
  return redis.stop();
});

class Namespace {
  name = uniqueName();
  prefix = `tenure:{${this.name}}:`;

  static async start(maxTtlMs = 500) {
    const namespace = new Namespace();
    namespace.member = new Member(store, namespace.name, { maxTtlMs });
    await namespace.member.catchUp();
    return namespace;
  }

  apply(commands, route = "aa.1") {
    return this.member.apply(commands, { route });
  }

  call(name, input) {
    return this.member.call(name, input);
  }

  failAtWrite(number) {
    return redis.call("SET", `countdown:${this.prefix}meta`, number);
  }

  async keys() {
    return (await redis.call("KEYS", `${this.prefix}*`)).map((key) => key.slice(this.prefix.length)).sort();
  }

  /** Everything but the counter, which only ever rises. */
  async contents() {
    const readers = {
      hash: ["HGETALL"],
      zset: ["ZRANGE", 0, -1, "WITHSCORES"],
      list: ["LRANGE", 0, -1],
      string: ["GET"],
    };
    const read = async (key) => {
      const type = await redis.call("TYPE", this.prefix + key);
      const [command, ...rest] = readers[type];
      const value = await redis.call(command, this.prefix + key, ...rest);
      if (type !== "hash" || !Array.isArray(value)) return [key, value];
      return [key, Object.fromEntries(value.flatMap((field, index) => (index % 2 ? [] : [[field, value[index + 1]]])))];
    };
    return Object.fromEntries(await Promise.all((await this.keys()).filter((key) => key !== "token").map(read)));
  }
}

const INTERNAL = {
  reason: "INTERNAL",
  message: expect.stringMatching(/^internal error in \S+\.lua:\d+: .*called from \S+\.lua:\d+/),
};

test("after an error at any write of a batch, a recovery frees every lock and leaves no key behind", async () => {
  const names = ["plain", "wanted", "shared", "pair/1", "pair/2", "capped", "orphan", "new"];
  const broken = [];
  for (let write = 1, passed = 0; passed < 2; write++) {
    const namespace = await Namespace.start();
    await namespace.apply([
      ...from(1, open, acquire(1, "plain"), acquire(2, "wanted"), acquire(3, "shared", { shared: true })),
      ...from(2, open, acquire(1, "pair/1", { also: ["pair/2"] }), acquire(2, "shared")),
      ...from(3, open, acquire(1, "orphan")),
    ]);
    await namespace.apply(from(4, open, acquire(1, "wanted"), acquire(2, "orphan")), "bb.1");
    await namespace.call("startWatch", { names: ["wanted"], prefixes: [""], maxPrefixes: 1 });
    await redis.call("ZADD", `${namespace.prefix}expiries`, 1, "a3");
    const batch = [
      ...from(1, { type: "keep_alive", number: 1 }, release(1), release(2), release(3), acquire(4, "new")),
      ...from(5, open, acquire(1, "capped", { maxHoldMs: 600_000 }), acquire(2, "pair/2"), { type: "drop" }),
      ...from(2, { type: "close" }),
    ];
    const round = Math.ceil(write / 2);
    // No watched lock takes the short cut, so each write is tried both ways.
    if (write % 2 === 0) await redis.call("HDEL", `${namespace.prefix}meta`, "watched_until");
    await namespace.failAtWrite(round);
    const error = await namespace.apply(batch).then(
      () => undefined,
      (error) => error,
    );
    passed = error ? 0 : passed + 1;
    if (!error) continue;
    expect(error, `write ${round}`).toMatchObject(INTERNAL);
    expect(await namespace.apply([])).toMatchObject({ applied: false, cause: "a script failed half way" });
    broken.push(namespace);
  }
  expect(broken.length).toBeGreaterThan(60);

  for (const namespace of broken) {
    await eventually(async () => expect((await namespace.apply([])).phase).toBe("serving"));
    const { events } = await namespace.apply(from(9, open, ...names.map((name, index) => acquire(index + 1, name))));
    expect(events.filter(({ type }) => type === "granted")).toHaveLength(names.length);
    expect((await namespace.call("listLocks", { prefix: "", cursor: "0" })).locks).toHaveLength(names.length);
    // None of the clients comes back.
    await redis.call(
      "ZADD",
      `${namespace.prefix}expiries`,
      "XX",
      ...[1, 2, 3, 4, 5, 9].flatMap((handle) => [1, `a${handle}`]),
    );
    await namespace.apply([]);
    const lapsing = /^(lease:|handoffs$|losses$|changes$|watched_)/;
    expect((await namespace.keys()).filter((key) => !lapsing.test(key))).toEqual(["meta", "token"]);
  }
});

test("after an error at any write that begins a recovery or takes a report, the next call still finds the loss", async () => {
  let write = 1;
  for (; ; write++) {
    const namespace = await Namespace.start(600_000);
    await namespace.apply(from(1, open, acquire(1, "x")));
    namespace.member.witness.ledger.add({ leaseId: "a1", stream: 1, ttlMs: 600_000, owner: OWNER });
    await redis.call("DEL", `${namespace.prefix}token`);
    await namespace.failAtWrite(write);
    if (await namespace.member.catchUp().catch(() => undefined)) break;
    await namespace.member.catchUp();
    const { events, phase } = await namespace.apply(from(2, open, acquire(1, "x")));
    expect([events.map(({ type }) => type), phase], `write ${write}`).toEqual([["opened", "queued"], "rebuilding"]);
  }
  expect(write).toBeGreaterThan(12);
});

test("a run can be cancelled in a queue that is longer than Lua's stack", async () => {
  const namespace = await Namespace.start();
  const call = (name, input) => namespace.call(name, { name: "j", ...input });
  await call("defineJob", { defaults: { maxAttempts: 1, backoffMs: 0 }, timing: { timeZone: "UTC" }, maxJobs: 1 });
  await call("trigger", { runId: "last", request: "r", maxQueued: 1 });
  const queue = namespace.prefix + (await namespace.keys()).find((key) => key.endsWith(":queue"));
  await redis.call("LPUSH", queue, ...Array.from({ length: 8_100 }, (_, index) => `run ${index}`));
  expect([await call("cancel", { runId: "last" }), await redis.call("LLEN", queue)]).toEqual([
    { runId: "last" },
    8_100,
  ]);
});

test("after an error at any write of an operation, nothing has changed and no recovery begins", async () => {
  const namespace = await Namespace.start();
  const { events } = await namespace.apply(
    from(1, open, acquire(1, "tenure:job:j", { shared: true }), acquire(2, "seed"), acquire(3, "x")),
  );
  const [workerToken, seedToken, token] = events.flatMap(({ token }) => (token ? BigInt(token) : []));
  let failures = 0;
  async function afterEachError(name, input) {
    const before = await namespace.contents();
    for (let write = 1; ; write++) {
      await namespace.failAtWrite(write);
      try {
        const result = await namespace.call(name, { name: "j", ...input });
        await namespace.failAtWrite(0);
        expect(result).not.toHaveProperty("refused");
        return result;
      } catch (error) {
        expect(error, `${name}, write ${write}`).toMatchObject(INTERNAL);
        expect(await namespace.contents(), `${name}, write ${write}`).toEqual(before);
        failures++;
      }
    }
  }
  const work = (more) => afterEachError("work", { workerToken, produces: true, batchSize: 2, leaving: false, ...more });
  const failing = ({ claim }) => ({ claimToken: BigInt(claim.token), count: 2, failures: [{ index: 0, error: "no" }] });
  const trigger = (runId, items) =>
    afterEachError("trigger", { runId, request: runId, key: runId, items, maxQueued: 9 });

  await afterEachError("defineJob", {
    defaults: { maxAttempts: 1, backoffMs: 0 },
    timing: { timeZone: "UTC" },
    maxJobs: 1,
  });
  await trigger("first", ["1", "1", "2", "3"]);
  await trigger("second", ["4"]);
  await trigger("third");
  await afterEachError("cancel", { runId: "second" });
  const { claim } = await work({ report: failing(await work({ report: failing(await work()) })) });
  await afterEachError("addItems", {
    workerToken,
    claimToken: BigInt(claim.token),
    offset: 0,
    items: ["5"],
    maxItems: 9,
  });
  await afterEachError("retry", { maxQueued: 9 });
  await afterEachError("pauseJob", { paused: true });
  await afterEachError("failClaim", { claimToken: BigInt(claim.token), message: "stuck", final: false });
  await afterEachError("oncePer", {
    name: "x",
    periodMs: 1,
    waitedMs: 0,
    token,
    caller: 1n,
    record: true,
    force: true,
  });
  await afterEachError("endCommand", { name: "x", token, exitStatus: 3 });
  await work({ leaving: true });
  expect(await namespace.call("listRuns", { name: "j", runId: "first" })).toMatchObject({
    runs: [{ total: 4, done: 2 }],
  });
  await namespace.apply(from(1, release(1)));
  await afterEachError("deleteJob");
  const seed = { highest: 41n, token: seedToken };
  expect(
    await afterEachError("takeValues", {
      count: 2,
      block: true,
      idleMs: 600_000,
      seed,
      seedLock: "seed",
      maxValues: 9,
    }),
  ).toMatchObject({ last: "43" });
  await afterEachError("oncePer", {
    periodMs: 600_000,
    waitedMs: 0,
    earlyMs: 0,
    skippedMs: 0,
    caller: 1n,
    maxValues: 9,
  });
  await afterEachError("revoke", { name: "x", tokens: [token] });
  expect(failures).toBeGreaterThan(80);
  expect((await namespace.keys()).filter((key) => /^(absent|job)/.test(key))).toEqual([]);
});

test("an uncontended lock loads no module that it does not need", async () => {
  const namespace = await Namespace.start();
  await namespace.apply(from(1, open));
  const files = readLua();
  const unneeded =
    /^(admin|jobs|sequences|watch)\/|journal|sweep|queue|grant|holders|acquire|release|revoke|inbox|open|ledger|reports|progress|hints|marker|migration/;
  for (const file of files.keys()) if (unneeded.test(file)) files.set(file, "error('it was loaded')");
  const lean = await RedisStore.open({ target: parseRedisUrl(redis.url), disk, script: new Script(files) });
  onTestFinished(() => lean.close());
  const commands = from(1, acquire(1, "x"), release(1), { type: "keep_alive", number: 1 });
  const { events } = await Object.assign(namespace.member, { store: lean }).apply(commands, {
    route: "aa.1",
    sweep: false,
  });
  expect(events.map(({ type }) => type)).toEqual(["granted", "released", "renewed"]);
});

test("a lock that has lost its owner is reported with its file and line, and then recovered, while holders keep theirs", async () => {
  await using coordinator = await Coordinator.start({ redis, maxTtl: "4s" });
  const namespace = uniqueName();
  await using client = await sdk.connect({ address: coordinator.address, namespace });
  const kept = await client.acquire("kept");
  const strand = "redis.call('HSET', KEYS[1], 'stranded', struct.pack('<I4I4I4s', 0, 0, 0, 'abc:1'))";
  await redis.call("EVAL", strand, 1, `tenure:{${namespace}}:locks`);
  expect(await tenure(["ls", "--address", coordinator.address, "--namespace", namespace]).exited).toMatchObject({
    code: 70,
    stderr: expect.stringMatching(/internal error in leases\/requests\.lua:\d+: a lock refers to the request abc:1/),
  });
  await coordinator.process.waitFor(/"level":(50|"error").*internal error in leases\/requests\.lua:\d+/);
  await client.withLock("stranded", () => {});
  expect([kept.held, await failureOf(client.acquire("kept", { waitMs: 0 }))]).toMatchObject([
    true,
    { reason: "LOCK_BUSY" },
  ]);
});
