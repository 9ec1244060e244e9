import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { LockServiceService } from "../../dist/proto/typescript/gen/tenure/v1/lock.js";
import { MIB, memoryOf, PROBED, requests, sent, startLimited } from "../support/limited.mjs";
import { Process, ROOT } from "../support/process.mjs";
import { uniqueName } from "../support/raw-client.mjs";
import { RedisServer } from "../support/redis.mjs";
import { eventually, sdk } from "../support/scene.mjs";

const TTL_MS = 2_000;
const FLOOD_MS = 2 * TTL_MS;
const MAX_TTL = "5s";
let redis;

beforeAll(async () => {
  redis = await RedisServer.start();
  await using server = await startLimited({}, { redis, maxTtl: MAX_TTL });
  await eventually(async () => {
    await using client = await sdk.connect({ address: server.address, namespace: uniqueName() });
    await client.tryAcquire("ready");
  });
});
afterAll(() => redis.stop());

/** Keeps the callback of the latest interval, which is a client's keepalive. */
const NOTE_INTERVAL =
  "{ const set = setInterval; setInterval = (tick, ms) => set((globalThis.lastInterval = tick), ms); }";

/** Runs `main(client, input)` in a probed process. It travels as text, so it can use only globals. */
function worker(server, namespace, main, input) {
  const settings = JSON.stringify({ address: server.address, namespace, ttlMs: TTL_MS });
  const script = `require(${JSON.stringify(ROOT)}).connect(${settings}).then((c) => (${main})(c, ${input}))`;
  return new Process(process.execPath, ["-e", NOTE_INTERVAL + script], { env: { ...process.env, ...PROBED } });
}

/** Holds some locks, and takes another over and over until its input ends. */
async function bystand(client, count) {
  const locks = await Promise.all(Array.from({ length: count }, (_, i) => client.acquire(`bystander/${i}`)));
  console.log("holding");
  const report = { cycles: 0, longestMs: 0 };
  for (process.stdin.resume(); !process.stdin.readableEnded; report.cycles++) {
    const start = performance.now();
    await client.withLock("bystander's turn", () => {});
    report.longestMs = Math.max(report.longestMs, Math.round(performance.now() - start));
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  console.log(JSON.stringify({ ...report, held: locks.filter((lock) => lock.held).length }));
  await client.close();
}

async function withBystander(server, namespace, count, work) {
  await using bystander = worker(server, namespace, bystand, count);
  await bystander.waitFor(/holding/);
  await work();
  bystander.child.stdin.end();
  const report = JSON.parse((await bystander.waitFor(/^\{.*\}$/m))[0]);
  console.log(`${expect.getState().currentTestName}: ${JSON.stringify(report)}`);
  expect(report.held).toBe(count);
  expect(report.cycles).toBeGreaterThan(2);
  expect(server.process.stderr).not.toMatch(/failed/);
}

/** Repeats `step` in several loops at once, for the length of a flood. */
function flood(loops, step) {
  const until = performance.now() + FLOOD_MS;
  const loop = async () => {
    while (performance.now() < until) await step();
  };
  return Promise.all(Array.from({ length: loops }, loop));
}

/** Bytes in place of an object, or the flooder would be the slow side. */
const encoded = (frame) =>
  LockServiceService.lease.requestSerialize({ releases: [], acquires: [], keepAlive: 0, close: false, ...frame });

async function onNewLease(client, send) {
  const lease = client.lease({ ttlMs: 5_000, graceMs: 0 });
  if (await lease.opened().catch(() => false)) await send(lease);
  lease.send({ close: true });
  await lease.ended;
  lease.messages.length = 0;
}

const FLOODS = {
  acquires(client) {
    const acquires = requests(10_000).map((each) => ({ ...each, noWait: false }));
    const frame = encoded({ acquires });
    return flood(8, () => onNewLease(client, (lease) => sent(lease, frame)));
  },
  "opens with many requests": (client) =>
    flood(8, async () => {
      const lease = client.lease({ graceMs: 0, requests: requests(10_000, uniqueName()) });
      await lease.opened().catch(() => {});
      lease.call.cancel();
    }),
  keepalives: (client) =>
    flood(8, () =>
      onNewLease(client, (lease) => {
        for (let i = 0; i < 2_000; i++) lease.keepAlive();
      }),
    ),
  "frames of empty entries"(client) {
    const frames = [40_000, 2 * MIB].map((size) => Buffer.alloc(size, Buffer.from([0x1a, 0])));
    return Promise.all(frames.map((frame) => flood(8, () => onNewLease(client, (lease) => sent(lease, frame)))));
  },
  "oversized and undecodable frames"(client) {
    const frames = [Buffer.alloc(3 * MIB), Buffer.alloc(MIB, 0xff)];
    return Promise.all(frames.map((frame) => flood(8, () => client.lease().send(frame).ended)));
  },
  "new namespaces": (_, server) =>
    flood(16, async () => {
      using client = server.client();
      await client.hold("a").release();
    }),
  listings: (client) => flood(400, () => client.listPage({}).catch(() => {})),
};

test.for(Object.keys(FLOODS))("a flood of %s costs a bystander nothing", async (kind) => {
  await using server = await startLimited({}, { redis, maxTtl: MAX_TTL });
  using client = server.client();
  await withBystander(server, client.namespace, 1_000, () => FLOODS[kind](client, server));
});

test("10,000 held locks outlast a burst and a client that never reads, whose output is freed", async () => {
  await using server = await startLimited({}, { redis, maxTtl: MAX_TTL });
  using client = server.client();
  await withBystander(server, client.namespace, 9_999, async () => {
    const last = client.hold("the ten thousandth").renewEvery(1_000);
    await last.granted();
    const before = await server.memory();
    const burst = client.lease({});
    await burst.send({ acquires: requests(10_000, "bystander") }).granted(10_000);
    await burst.close();

    const deaf = client.lease({});
    await deaf.opened();
    deaf.call.pause();
    // Some 70 MiB of refusals.
    const nameless = Buffer.alloc(2_000, Buffer.from([0x1a, 0]));
    let peak = 0;
    for (let i = 0; i < 1_000; i++) {
      await sent(deaf, i % 10 ? nameless : { keepAlive: i + 1 });
      if (i % 50 === 0) peak = Math.max(peak, await server.memory());
    }
    await sleep(FLOOD_MS);
    const after = await server.memory();
    console.log({ before, peak, after });
    // Three times buffered-bytes: the coordinator is still at work during these readings.
    expect(peak - before).toBeLessThan(24 * MIB);
    expect(after - before).toBeLessThan(3 * MIB);
    deaf.call.resume();
    expect((await deaf.ended).code).toMatch(/RESOURCE_EXHAUSTED|CANCELLED/);
    await last.renew();
  });
});

/** For each line of input, cancels that many waits and renews its lease ten times as often. */
async function churn(client) {
  const lock = await client.acquire("busy");
  // The client's own timer would take days over it, so it is made to fire early.
  const renew = globalThis.lastInterval;
  console.log("holding");
  let round = 0;
  for await (const line of require("node:readline").createInterface(process.stdin)) {
    for (let done = 0; done < Number(line); done += 10) {
      for (let i = 0; i < 100; i++) renew();
      const cancel = () => {
        const controller = new AbortController();
        return client
          .acquire("busy", { signal: controller.signal, onQueued: () => controller.abort() })
          .catch(() => {});
      };
      await Promise.all(Array.from({ length: 10 }, cancel));
    }
    await client.withLock("settled", () => {});
    console.log(`round ${++round} held ${lock.held}`);
  }
}

test("100,000 keepalives and 10,000 cancels leave both heaps flat", { timeout: 120_000 }, async () => {
  await using server = await startLimited({}, { redis, maxTtl: MAX_TTL });
  using client = server.client();
  await using churner = worker(server, client.namespace, churn);
  await churner.waitFor(/holding/);
  async function round(number, cancels) {
    churner.child.stdin.write(`${cancels}\n`);
    expect((await churner.waitFor(new RegExp(`round ${number} held (\\w+)\n`)))[1]).toBe("true");
    for (let done = 0; done < cancels / 5; done += 50) {
      using holds = server.client(client.namespace);
      const waiting = Array.from({ length: 50 }, () => holds.hold("busy"));
      await Promise.all(waiting.map((hold) => hold.queued()));
    }
    await eventually(async () => expect(await client.listLocks("busy")).toMatchObject([{ waiters: 0 }]));
    return Promise.all([server.memory(), memoryOf(churner)]);
  }
  // The first round has everything compiled, and tables grown to their working size.
  const warm = await round(1, 10_000);
  const after = await round(2, 10_000);
  console.log({ warm, after });
  // Ten bytes kept for each keepalive, or a hundred for each cancel, would be more.
  expect(after[0] - warm[0]).toBeLessThan(1e6);
  expect(after[1] - warm[1]).toBeLessThan(1e6);
});
