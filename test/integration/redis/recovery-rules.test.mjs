// Each rule of docs/recovery.md, by calling the script as coordinators would, in an order that the test chooses.
import { createRequire } from "node:module";
import { Redis } from "ioredis";
import { afterAll, beforeAll, expect, test } from "vitest";
import { acquire, from, Member, OWNER, open, release } from "../../support/member.mjs";
import { uniqueName } from "../../support/raw-client.mjs";
import { RedisServer } from "../../support/redis.mjs";
import { RedisClock } from "../../support/redis-clock.mjs";

const load = (path) => createRequire(import.meta.url)(`../../../dist/src/redis/${path}.js`);
const { decodeBatch, encodeBatch } = load("codec/batch");
const { decodeCall, encodeCall } = load("codec/operations");
const script = new (load("script").Script)();
const MAX_TTL_MS = 600_000;
const HOUR_MS = 3_600_000;

const clock = new RedisClock();
let server;
let redis;
beforeAll(async () => {
  server = await RedisServer.start({ env: clock.env });
  redis = new Redis(server.url);
});
afterAll(() => {
  redis.disconnect();
  return server.stop();
});

/** A namespace that is known to be new. Its members' clocks follow Redis's, so stepping that lets time pass. */
class Namespace {
  name = uniqueName();
  facts = { durable: false, sentinelEpoch: 0, termMs: 0, inDoubt: false, lateMs: 0 };
  intactMs = HOUR_MS;

  async #run(input) {
    return await script.run(redis, this.name, input);
  }

  member(options) {
    const clockless = { clockBound: undefined, step: undefined };
    const apply = async (batch) =>
      decodeBatch(script, await this.#run(encodeBatch({ ...batch, ...clockless }, this.facts, this.intactMs)));
    const call = async (input) =>
      decodeCall(script, await this.#run(encodeCall({ ...input, ...clockless }, this.facts)));
    return new Member({ apply, call }, this.name, options);
  }

  /** That many, admitted and known to each other. */
  async members(count) {
    const members = Array.from({ length: count }, (_, index) => this.member({ label: `m${index}` }));
    for (let round = 0; round < 3; round++) for (const member of members) await member.catchUp();
    this.intactMs = undefined;
    return members;
  }

  key(name) {
    return `tenure:{${this.name}}:${name}`;
  }

  /** Returns a function that brings this moment's data back on what seems another server. */
  async snapshot() {
    const keys = await redis.keys(this.key("*"));
    const values = await Promise.all(keys.map((key) => redis.dumpBuffer(key)));
    return async ({ inPlace = false } = {}) => {
      await this.wipe();
      await Promise.all(keys.map((key, index) => redis.restore(key, 0, values[index])));
      if (!inPlace) await this.failOver();
    };
  }

  async wipe() {
    await redis.del(await redis.keys(this.key("*")));
  }

  failOver() {
    return redis.hset(this.key("meta"), "run_id", "another server");
  }
}

/** Takes "x" for the lease `a1` through a member, which then remembers it. Resolves with the token. */
async function hold(member, ttlMs = 20_000) {
  const { events } = await member.apply(from(1, { ...open, ttlMs, graceMs: ttlMs }, acquire(1, "x")));
  member.witness.ledger.add({ leaseId: "a1", stream: 1, ttlMs, owner: OWNER });
  return events.find(({ type }) => type === "granted").token;
}

const resume = (stream, token) =>
  from({ handle: 1, stream }, { ...open, ttlMs: 20_000, requests: token ? [{ id: 1, name: "x", token }] : [] });
const rival = () => from(2, open, acquire(1, "x"));
const types = ({ events }) => events.map(({ type }) => type);

async function reportAll(members) {
  let result;
  for (const member of members) result = await member.catchUp();
  return result;
}

test("data that is whole is kept once all have reported, with its queue", async () => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  await hold(a);
  await b.apply(rival());
  await namespace.failOver();
  expect(await a.catchUp()).toMatchObject({ phase: "asking", applied: false, pause: { coordinators: ["m1"] } });
  expect(await b.catchUp()).toMatchObject({ phase: "serving", outcome: "kept" });
  expect(await b.call("inspectLock", { name: "x", most: 9 })).toMatchObject({ lock: { holderCount: 1, waiters: 1 } });
});

test("after data is kept, a holder whose keepalives may be lost gets a whole TTL, and no more", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  await hold(a);
  await a.apply(rival());
  clock.step(19_000);
  await a.apply();
  await namespace.failOver();
  expect(await a.catchUp()).toMatchObject({ outcome: "kept" });
  clock.step(19_000);
  expect(types(await a.apply())).toEqual([]);
  clock.step(2_100);
  expect(types(await a.apply())).toEqual(["granted"]);
});

test.for([
  ["a grant", (member) => member.apply(from(3, open, acquire(1, "y")))],
  ["a release", (member) => member.apply(from(1, release(1)))],
  [
    "a job",
    async (member) => {
      await member.call("defineJob", { name: "j", defaults: {}, timing: { timeZone: "UTC" }, maxJobs: 1 });
      await member.apply();
    },
  ],
])("data that lacks %s is not kept", async ([, change]) => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  await hold(b);
  const restore = await namespace.snapshot();
  await change(b);
  await restore();
  expect(await reportAll([a, b])).toMatchObject({ phase: "rebuilding", pause: { holders: 1, owner: OWNER } });
});

test("data that shows a newcomer whom no view names is not kept without its report", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  const token = await hold(a);
  const newcomer = namespace.member();
  await newcomer.catchUp();
  await newcomer.apply(resume(2, token));
  await namespace.failOver();
  expect(await a.catchUp()).toMatchObject({ phase: "asking" });
  clock.step(1_000);
  expect(await a.apply()).toMatchObject({ phase: "rebuilding", pause: { holders: 1 } });
});

test("in the first second, a lease's TTL and grace count from the end of that second", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  await namespace.wipe();
  const began = (await a.apply()).now;
  await a.apply();
  const expiry = async () => Number(await redis.zscore(namespace.key("expiries"), "a1"));
  await a.apply(from(1, { ...open, ttlMs: 20_000, graceMs: 500 }));
  expect(await expiry()).toBeGreaterThanOrEqual(began + 21_000);
  await a.apply(from(1, { type: "drop" }));
  expect(await expiry()).toBeGreaterThanOrEqual(began + 1_500);
});

test("a view ends a second before the maximum TTL", async () => {
  const { standing, now } = await new Namespace().member({ maxTtlMs: 5_000 }).catchUp();
  expect(standing.viewUntil - now).toBe(4_000);
});

test("data from an unfinished recovery is not kept", async () => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  await hold(a);
  await namespace.failOver();
  await a.apply();
  await namespace.failOver();
  expect(await reportAll([a, b])).toMatchObject({ phase: "rebuilding" });
});

test("a rebuild ends when the holder opens a later stream, and not for an open that was slow on its way", async () => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  const token = await hold(a);
  await namespace.wipe();
  await reportAll([a, b]);
  expect(await b.apply([...resume(1), ...rival()])).toMatchObject({ phase: "rebuilding" });
  const result = await b.apply(resume(2, token));
  expect(result).toMatchObject({ phase: "serving", outcome: "rebuilt", events: [{}, { type: "granted", token }] });
  expect(types(await b.apply())).toEqual([]);
});

test("a rebuild waits for a missing holder's own TTL, and for a missing member the whole window", async () => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  await hold(a);
  await namespace.wipe();
  expect((await reportAll([a, b])).pause.mostMs).toBeGreaterThan(20_000);
  clock.step(21_100);
  expect(await b.apply()).toMatchObject({ phase: "serving", outcome: "rebuilt" });

  await namespace.wipe();
  await b.catchUp();
  clock.step(MAX_TTL_MS);
  expect(await b.apply()).toMatchObject({ phase: "rebuilding", pause: { coordinators: ["m0"] } });
  clock.step(1_000);
  expect(await b.apply()).toMatchObject({ phase: "serving", outcome: "waited" });
});

test("a member that only another's view names is awaited, whatever the stored roster says", async () => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  const restore = await namespace.snapshot();
  const c = namespace.member({ label: "c" });
  for (const member of [c, b, c]) await member.catchUp();
  await hold(c);
  await restore();
  await reportAll([a, b]);
  clock.step(30_000);
  expect(await a.apply()).toMatchObject({ phase: "rebuilding", pause: { coordinators: ["c"] } });
});

test("a newcomer renews but passes on no grant until a member has seen it", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  const token = await hold(a);
  const b = namespace.member();
  expect(await b.catchUp()).toMatchObject({ phase: "joining", pause: { coordinators: ["m0"] } });
  expect(types(await b.apply([...resume(2, token), ...from(2, open, acquire(1, "y"))]))).toEqual([
    "opened",
    "granted",
    "opened",
    "queued",
  ]);
  expect(await b.call("oncePer", { name: "n" })).toMatchObject({ refused: "RECOVERING" });
  // The first tells it of the newcomer, and grants "y" to the newcomer's client. The second shows that it knows.
  await a.apply();
  expect(await b.apply()).toMatchObject({ phase: "joining", events: [] });
  await a.apply();
  expect(await b.apply()).toMatchObject({ phase: "serving", events: [{ type: "granted", handle: 2 }] });
});

test("a newcomer waits out a silent member's view, unless it has that member's seat", async () => {
  const namespace = new Namespace();
  await namespace.member({ seat: "port 1" }).catchUp();
  expect(await namespace.member({ seat: "port 1" }).catchUp()).toMatchObject({ phase: "serving" });
  const other = namespace.member({ seat: "port 2" });
  await other.catchUp();
  clock.step(10_000);
  expect(await other.apply()).toMatchObject({ phase: "joining" });
  clock.step(1_100);
  namespace.facts.inDoubt = true;
  expect(await other.apply()).toMatchObject({ phase: "joining", applied: false });
  namespace.facts.inDoubt = false;
  expect(await other.apply()).toMatchObject({ phase: "serving" });
});

test("a member that leaves costs a newcomer nothing, and its holders are awaited until they have moved", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  const token = await hold(a);
  await a.leave();
  const b = namespace.member();
  expect(await b.catchUp()).toMatchObject({ phase: "serving", standing: { leftTtlMs: 20_000 } });
  await b.apply(resume(2, token));
  expect(await b.apply()).toMatchObject({ standing: { leftTtlMs: 0 } });
});

test("a rebuild waits for the holders of a member that has left", async () => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  await hold(a);
  await a.leave();
  await b.apply();
  await namespace.wipe();
  expect((await b.catchUp()).pause.mostMs).toBeGreaterThan(20_000);
  clock.step(21_100);
  expect(await b.apply()).toMatchObject({ outcome: "rebuilt", phase: "serving" });
});

test("a silent member is removed only after its view and its longest lease", async () => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  await hold(a, 100_000);
  clock.step(100_000);
  await b.apply();
  expect(b.witness.others).toHaveLength(1);
  clock.step(2_100);
  await b.apply();
  expect(b.witness.others).toEqual([]);
  expect(await a.apply()).toMatchObject({ phase: "joining" });
});

test("a restore in place is noticed even after another member has moved the counter past the mark", async () => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  const restore = await namespace.snapshot();
  clock.step(600);
  await hold(a);
  await restore({ inPlace: true });
  await b.apply(from(3, open, acquire(1, "y")));
  expect(await a.apply()).toMatchObject({ applied: false, cause: "Redis went back to older data" });
});

test.for(["before the job is defined again", "after it"])(
  "a job goes on from the latest time that any coordinator knows it to owe, when the reports come %s",
  async (order) => {
    const namespace = new Namespace();
    const [a, b, c] = await namespace.members(3);
    const timing = { schedule: "0 * * * *", timeZone: "UTC", readAs: "cron" };
    b.witness.floors.note({ name: "j", at: 7 * HOUR_MS, timing }, performance.now());
    c.witness.floors.note({ name: "j", at: 6 * HOUR_MS, timing }, performance.now());
    a.witness.floors.note(
      { name: "j", at: 24 * HOUR_MS, timing: { ...timing, schedule: "0 0 * * *" } },
      performance.now(),
    );
    const define = async () => {
      const { owed } = await a.call("readTiming", { name: "j" });
      await a.call("defineJob", {
        name: "j",
        defaults: {},
        timing,
        nextAt: owed.find((note) => note.timing?.schedule === timing.schedule)?.at ?? 8 * HOUR_MS,
        maxJobs: 1,
      });
    };
    await namespace.wipe();
    await a.catchUp();
    clock.step(1_000);
    await a.apply();
    if (order === "after it") await define();
    await reportAll([b, c]);
    await reportAll([a, b, c]);
    await namespace.failOver();
    expect(await reportAll([a, b, c])).toMatchObject({ outcome: "kept" });
    clock.step(2 * HOUR_MS);
    if (order !== "after it") await define();
    expect(await a.call("readTiming", { name: "j" })).toMatchObject({ nextAt: 7 * HOUR_MS });
  },
);

test("after a recovery that some coordinator missed, a job that is defined again counts from when that began", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(2);
  await namespace.wipe();
  const { now } = await a.apply();
  clock.step(MAX_TTL_MS + 1_000);
  expect(await a.apply()).toMatchObject({ outcome: "waited" });
  expect(await a.call("readTiming", { name: "j" })).toMatchObject({ owed: [{ at: now }] });
  clock.step(30_000);
  expect(await a.call("readTiming", { name: "j" })).toMatchObject({ owed: [] });
});

test("a revoked grant outlasts a step of the clock by its TTL, so that its holder can hear of it and stop", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  const token = await hold(a);
  await a.apply(rival());
  await a.call("revoke", { name: "x", tokens: [BigInt(token)] });
  clock.step(30_000);
  await namespace.failOver();
  expect(await a.catchUp()).toMatchObject({ outcome: "kept", events: [] });
  expect(types(await a.apply(resume(2, token)))).toEqual(["opened", "revoked"]);
  clock.step(10_000);
  await a.apply(from({ handle: 1, stream: 2 }, { type: "keep_alive", number: 1 }));
  expect(types(await a.apply())).toEqual([]);
  clock.step(11_100);
  expect(types(await a.apply())).toEqual(["granted"]);
});

test("on a primary that is in doubt, a holder is still told that its maximum hold has run out", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  await a.apply([...from(1, open, acquire(1, "x", { maxHoldMs: 1_000 })), ...rival()]);
  namespace.facts.inDoubt = true;
  clock.step(1_000);
  expect(types(await a.apply())).toEqual(["revoked"]);
  clock.step(MAX_TTL_MS);
  expect(types(await a.apply())).toEqual([]);
});

test("nothing expires on a primary that is in doubt", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  await hold(a);
  await a.apply(rival());
  clock.step(30_000);
  namespace.facts.inDoubt = true;
  expect(await a.apply()).toMatchObject({ events: [], nextSweepMs: 250 });
  namespace.facts.inDoubt = false;
  expect(types(await a.apply())).toEqual(["granted"]);
});

/** How long a coordinator that is new to a namespace must wait, after `prepare` and a failover. */
async function windowAfter(prepare, facts) {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  await a.leave();
  await prepare(namespace);
  await namespace.failOver();
  const [, replicationId] = /master_replid:(\w+)/.exec(await redis.info("replication"));
  Object.assign(namespace.facts, { replicationId, termMs: HOUR_MS, ...facts });
  return (await namespace.member().catchUp()).pause?.mostMs ?? 0;
}

test("a term backdates a window only for the history in which it was seen, and a late address lengthens one", async () => {
  expect(await windowAfter(() => {})).toBe(0);
  expect(await windowAfter(() => {}, { replicationId: "before a promotion" })).toBeGreaterThan(MAX_TTL_MS - 60_000);
  expect(await windowAfter(() => {}, { termMs: 0, lateMs: 200_000 })).toBeGreaterThan(MAX_TTL_MS + 140_000);
});

test("a new Sentinel epoch begins a recovery", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(1);
  namespace.facts.sentinelEpoch = 2;
  expect(await a.apply()).toMatchObject({ phase: "asking", cause: "the Sentinels named this Redis again" });
});

test("a coordinator with a plain address beside one with Sentinels begins no recovery", async () => {
  const namespace = new Namespace();
  namespace.facts.sentinelEpoch = 2;
  const [a] = await namespace.members(1);
  for (const sentinelEpoch of [0, 2]) {
    namespace.facts.sentinelEpoch = sentinelEpoch;
    expect(await a.apply()).toMatchObject({ applied: true, outcome: "new" });
  }
});

test("a lease that is overdue asks for no sweep while a recovery is asking", async () => {
  const namespace = new Namespace();
  const [a] = await namespace.members(2);
  await hold(a);
  clock.step(30_000);
  await namespace.failOver();
  expect(await a.catchUp()).toMatchObject({ phase: "asking", nextSweepMs: 250 });
});

test("backdating cuts short no stored lease, and a far expiry makes no more than a whole window", async () => {
  const leaseFor = (ms) => (namespace) => redis.zadd(namespace.key("expiries"), Date.now() + clock.offsetMs + ms, "a");
  expect(await windowAfter(leaseFor(90_000))).toBeGreaterThan(60_000);
  expect(await windowAfter(leaseFor(HOUR_MS))).toBeLessThanOrEqual(MAX_TTL_MS + 1_000);
});

test("a job that no member remembers owes its times from the loss, even after a recovery that kept the data", async () => {
  const namespace = new Namespace();
  const [a, b] = await namespace.members(2);
  const owed = async () => Object.values((await b.call("readTiming", { name: "j" })).owed);
  expect(await owed()).toEqual([]);

  await a.leave();
  await b.catchUp();
  const { now: beforeLoss } = await b.apply();
  await namespace.wipe();
  const { now: afterLoss } = await b.catchUp();
  clock.step(2_000);
  expect(await b.apply()).toMatchObject({ phase: "serving", outcome: "rebuilt" });
  const [{ at }] = await owed();
  expect([beforeLoss <= at, at <= afterLoss]).toEqual([true, true]);

  clock.step(2_000);
  await namespace.failOver();
  expect(await b.catchUp()).toMatchObject({ phase: "serving", outcome: "kept" });
  expect(await owed()).toEqual([{ at }]);
  clock.step(30_000);
  await b.apply();
  expect(await owed()).toEqual([]);
});
