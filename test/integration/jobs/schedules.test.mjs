import { setTimeout as sleep } from "node:timers/promises";
import { expect, vi } from "vitest";
import { RedisServer } from "../../support/redis.mjs";
import { eventually, sceneTests } from "../../support/scene.mjs";

const test = sceneTests({ ttlMs: 4_000 });
const schedule = "* * * * * ?";
const gaps = (times) => times.slice(1).map((time, index) => time - times[index]);

test("three hosts with clocks seconds apart run a 10 ms job exactly once for each of 20 ticks", async (scene) => {
  async function host(client, skewMs) {
    const now = Date.now;
    Date.now = () => now() + skewMs;
    const produce = (run) =>
      new Promise((done) => setTimeout(done, 10)).then(() => console.log(`ran ${+run.scheduledAt}`));
    await client.job("j", { schedule: "* * * * * ?", produce });
  }
  const second = await scene.startCoordinator();
  const hosts = [-7_000, -3_000, 0].map((input, index) =>
    scene.worker(host, { input, via: index ? second : undefined }),
  );
  const ran = () =>
    hosts.flatMap(({ stdout }) => [...stdout.matchAll(/ran (\d+)\n/g)].map(([, time]) => Number(time))).sort();
  await vi.waitFor(() => expect(ran().length).toBeGreaterThanOrEqual(23), { timeout: 60_000, interval: 250 });
  // The first ticks can pass while the hosts are still starting.
  expect(gaps(ran().slice(-20))).toEqual(Array(19).fill(1_000));
  expect(new Set(ran()).size).toBe(ran().length);
  await Promise.all(hosts.map((each) => each.stop()));
  await (await (await scene.client()).job("j", { produce() {} })).close();
});

test("ten replicas that keep restarting register one schedule, and run each tick once", async (scene) => {
  const ran = [];
  async function replica(_, index) {
    while (ran.length < 6) {
      const client = await scene.client();
      const job = await client.job("j", { schedule, produce: ({ scheduledAt }) => void ran.push(+scheduledAt) });
      await sleep(400 + 50 * index);
      await job.close();
      await client.close();
    }
  }
  await Promise.all(Array.from({ length: 10 }, replica));
  expect(gaps(ran).filter((gap) => gap <= 0 || gap % 1_000)).toEqual([]);
});

test("of the ticks missed in a downtime only the latest runs, and none that is later than catchUpMs", async (scene) => {
  const client = await scene.client();
  const due = new Date(Math.ceil(Date.now() / 1_000) * 1_000 + 3_000);
  const seconds = [0, 1, 2].map((offset) => (due.getUTCSeconds() + offset) % 60);
  const settings = {
    latest: { schedule: `${seconds} * * * * ?` },
    none: { schedule: `${seconds} * * * * ?`, catchUpMs: 1_000 },
  };
  const ran = { latest: [], none: [] };
  for (const name in settings) await client.job(name, settings[name]);
  await sleep(due - Date.now() + 3_500);
  for (const name in settings) {
    const job = await client.job(name, {
      ...settings[name],
      produce: ({ scheduledAt }) => void ran[name].push(scheduledAt),
    });
    await job.wait((await job.trigger()).id);
  }
  expect(ran).toEqual({ latest: [new Date(+due + 2_000), undefined], none: [undefined] });
});

test("a changed schedule counts from the change, and a worker that only consumes leaves it alone", async (scene) => {
  const client = await scene.client();
  const listed = async () => (await client.jobs().next()).value;
  await client.job("j", { schedule });
  await client.job("j", { schedule: "0 0 9 1 1 ? 2099", timeZone: "Asia/Tokyo" });
  await client.job("j", { consume() {} });
  await eventually(async () => expect((await listed()).workers).toBe(1));
  expect(await listed()).toMatchObject({
    timeZone: "Asia/Tokyo",
    nextAt: new Date("2099-01-01T00:00Z"),
    current: undefined,
  });
});

for (const snapshot of [false, true]) {
  test(`a run that outlasts ${snapshot ? "a restore" : "an empty restart"} is neither overlapped nor repeated`, async (scene) => {
    const redis = scene.own(await RedisServer.start());
    const via = await scene.startCoordinator({ via: { address: `127.0.0.1:${redis.port}` } });
    const clients = [await scene.client({ via }), await scene.client({ via })];
    const ran = [];
    let running = 0;
    async function produce({ scheduledAt, signal }) {
      const entry = { time: +scheduledAt, alone: ++running === 1 };
      if (ran.push(entry) === 3) {
        await redis.restart();
        await clients[0].withLock("the recovery is over", () => sleep(1_500));
      }
      entry.kept = !signal.aborted;
      running--;
    }
    const jobs = await Promise.all(clients.map((client) => client.job("j", { schedule, produce })));
    if (snapshot) await redis.call("SAVE");
    await vi.waitFor(() => expect(ran.length).toBeGreaterThanOrEqual(5), { timeout: 60_000 });
    await Promise.all(jobs.map((job) => job.close()));
    expect(ran.filter(({ alone, kept }) => !alone || !kept)).toEqual([]);
    expect(gaps(ran.map(({ time }) => time)).filter((gap) => gap <= 0)).toEqual([]);
  });
}

test("while only consumers are up, no scheduled run starts that would be produced too late", async (scene) => {
  const client = await scene.client();
  const settings = { schedule, catchUpMs: 1_000 };
  const job = await client.job("j", { ...settings, consume() {} });
  const { nextAt } = (await client.jobs().next()).value;
  await sleep(nextAt - Date.now() + 1_200);
  const ran = [];
  const producer = await client.job("j", { ...settings, produce: ({ scheduledAt }) => void ran.push(+scheduledAt) });
  await eventually(() => expect(ran).not.toEqual([]));
  await Promise.all([producer.close(), job.close()]);
  expect(ran[0]).toBeGreaterThan(+nextAt);
});
