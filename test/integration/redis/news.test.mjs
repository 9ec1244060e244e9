// What the script tells coordinators, so that they need not poll: which jobs have changed, until when, and hints.
import { createRequire } from "node:module";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { acquire, from, Member, open, release } from "../../support/member.mjs";
import { uniqueName } from "../../support/raw-client.mjs";
import { RedisServer } from "../../support/redis.mjs";
import { eventually } from "../../support/scene.mjs";

const load = (path) => createRequire(import.meta.url)(`../../../dist/src/redis/${path}.js`);
const { RedisStore } = load("store");
const { parseRedisUrl } = load("url");

const HOUR = 3_600_000;
/** As the private Redis's, so that a new namespace grants at once. */
const disk = { trust: { lineage: "", lineageMs: Date.now(), acknowledge() {} } };
let redis;
beforeAll(async () => {
  redis = await RedisServer.start();
});
afterAll(() => redis.stop());

/** A namespace with the job `j`, and two workers' grants. */
async function start(definition) {
  const store = await RedisStore.open({ target: parseRedisUrl(redis.url), disk });
  onTestFinished(() => store.close());
  const namespace = uniqueName();
  const member = new Member(store, namespace);
  await member.catchUp();
  const worker = (id) => acquire(id, "tenure:job:j", { shared: true });
  const { events } = await member.apply(from(1, open, worker(1), worker(2)));
  const tokens = events.flatMap(({ token }) => (token ? BigInt(token) : []));
  const call = (operation, input) => member.call(operation, { name: "j", maxQueued: 9, maxJobs: 9, ...input });
  const define = (more) =>
    call("defineJob", { defaults: { maxAttempts: 2, backoffMs: 600_000 }, timing: { timeZone: "UTC" }, ...more });
  await define(definition);
  let after;
  return {
    store,
    namespace,
    member,
    tokens,
    call,
    define,
    work: (more) => call("work", { workerToken: tokens[0], produces: true, batchSize: 1, leaving: false, ...more }),
    async changed() {
      const { names, at } = await call("changedJobs", { after });
      after = at;
      return names;
    },
  };
}

test("a look names a job once after each kind of change, and not after an idle worker's call", async () => {
  const { member, tokens, call, define, work, changed } = await start();
  await define({ name: "other" });
  expect(await changed()).toBeUndefined();
  const changes = {
    definition: () => define({ maxAttempts: 1 }),
    trigger: () => call("trigger", { runId: "r", request: "r", items: ["1", "2"] }),
    async claim() {
      const { claim } = await work({ batchSize: 2 });
      await work({ report: { claimToken: claim.token, count: 2, failures: [{ index: 0, error: "no" }] } });
    },
    pause: () => call("pauseJob", { paused: true }),
    retry: () => call("retry"),
    cancel: () => call("cancel", { runId: "r" }),
    resume: () => call("pauseJob", { paused: false }),
    revocation: () => call("revoke", { name: "tenure:job:j", tokens: [tokens[0]] }),
    release: () => member.apply(from(1, release(2))),
    close: () => member.apply(from(1, { type: "close" })),
  };
  await work();
  expect(await changed()).toEqual([]);
  for (const [what, change] of Object.entries(changes)) {
    await change();
    expect([await changed(), await changed()], what).toEqual([["j"], []]);
  }
});

test("a look names no job after a recovery", async () => {
  const { call } = await start();
  const { at } = await call("changedJobs");
  expect((await call("changedJobs", { after: at })).names).toEqual([]);
  expect(await call("changedJobs", { after: { ...at, epoch: "1" } })).not.toHaveProperty("names");
});

test("a worker is idle until the next time or backoff that concerns it, and not while there is a claim", async () => {
  const nextAt = Date.now() + HOUR / 2;
  const { tokens, call, work } = await start({ timing: { timeZone: "UTC", schedule: "0 0 * * *" }, nextAt });
  const idleMs = ({ idle }) => idle.endsAt - idle.now;
  expect((await work()).idle.endsAt).toBe(nextAt);
  expect(idleMs(await work({ produces: false }))).toBe(HOUR);

  for (const [runId, items, failure, bystander] of [
    ["listed", ["1"], { count: 1, failures: [{ index: 0, error: "no" }] }, { batchSize: 0 }],
    ["unlisted", undefined, { count: 0, failures: [], error: "no" }, { produces: false }],
  ]) {
    await call("trigger", { runId, request: runId, items });
    const { claim } = await work();
    expect(await work({ workerToken: tokens[1] })).not.toHaveProperty("idle");
    expect(idleMs(await work({ report: { claimToken: claim.token, ...failure } }))).toBe(600_000);
    expect(idleMs(await work(bystander))).toBe(HOUR);
    await call("cancel");
  }
  await call("pauseJob", { paused: true });
  expect(idleMs(await work())).toBe(HOUR);
});

test("only the first change after a read is hinted, and only a watched lock's", async () => {
  const { store, namespace, member, call, define, changed } = await start();
  const hints = [];
  const channel = `tenure:wake:${member.id}`;
  store.onHint(member.id, (hint) => hints.push(hint));
  await eventually(async () => expect(await redis.call("PUBSUB", "NUMSUB", channel)).toEqual([channel, 1]));
  const cycle = (name) => member.apply(from(1, acquire(3, name), release(3)));
  const after = await call("startWatch", { names: ["a"], prefixes: [], maxPrefixes: 1 });
  for (const _round of [1, 2]) {
    await call("follow", { after, registeredAt: after.now, names: [], prefixes: [] });
    await changed();
    for (const step of [() => cycle("b"), define, define, () => cycle("a"), () => cycle("a")]) await step();
  }
  await redis.call("PUBLISH", channel, "end");
  const round = [`${namespace} jobs`, `${namespace} watches`];
  await eventually(() => expect(hints).toEqual([...round, ...round, "end"]));
});

test.each([1, 100])("with %i names watched, a batch logs those and the prefixes, and no other lock", async (count) => {
  const { member, call } = await start();
  const names = Array.from({ length: count }, (_, index) => `name ${index}`);
  const after = await call("startWatch", { names, prefixes: ["p/", "long/"], maxPrefixes: 2 });
  const watched = [...names, "p/", "long/1"];
  const all = [...watched, "p", "long", "name"];
  await member.apply(from(1, ...all.map((name, index) => acquire(10 + index, name))));
  await member.apply(from(1, ...all.map((_, index) => release(10 + index))));
  const { changes } = await call("follow", { after, registeredAt: after.now, names: [], prefixes: [] });
  expect(changes.map(({ name, holderCount }) => `${name} ${holderCount}`).sort()).toEqual(
    watched.flatMap((name) => [`${name} 0`, `${name} 1`]).sort(),
  );
});

test("a deleted job leaves no note, even if its workers' lock is used again", async () => {
  const { namespace, member, call } = await start();
  await member.apply(from(1, release(1), release(2)));
  await call("deleteJob");
  await member.apply(from(1, acquire(3, "tenure:job:j", { shared: true }), release(3)));
  expect(await redis.call("KEYS", `tenure:{${namespace}}:job*`)).toEqual([]);
});
