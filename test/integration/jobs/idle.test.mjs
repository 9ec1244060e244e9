// A worker that its coordinator answers from memory would not ask again for an hour, so a missed change hangs here.
import { Redis } from "ioredis";
import { expect, test } from "vitest";
import { eventually } from "../../support/scene.mjs";
import { StoreScene } from "../../support/store-scene.mjs";

/** More than fit in a long poll, so that every worker has begun another. */
const QUIET_LOOKS = 10;

/** Returns a function that resolves once Redis has seen many looks in a row, and no worker's call. */
async function monitorLooks(scene, redis) {
  const connection = new Redis({ host: "127.0.0.1", port: redis.port, protocol: 2, lazyConnect: true });
  const monitor = await connection.monitor();
  scene.own({ stop: () => monitor.disconnect() });
  let looks = 0;
  monitor
    .on("error", () => {})
    .on("monitor", (_time, command) => {
      if (command.at(-1).includes('"action":"work"')) looks = 0;
      else if (command.at(-1).includes('"action":"look"')) looks++;
    });
  return () => {
    looks = 0;
    return eventually(() => expect(looks).toBeGreaterThanOrEqual(QUIET_LOOKS), { timeout: 30_000 });
  };
}

async function start(scene, hints) {
  const redis = await scene.redis();
  const [near, far] = await Promise.all([scene.coordinator(redis), scene.coordinatorBehindName(redis)]);
  const [operator, client] = await Promise.all([scene.client(near), scene.client(far)]);
  if (hints === "lost") await eventually(() => expect(far.name.muteConnections(/subscribe/i)).toBeGreaterThan(0));
  return { redis, operator, client, untilIdle: await monitorLooks(scene, redis) };
}

test.concurrent.each(["heard", "lost"])(
  "idle workers and watches follow what happens on another coordinator, when hints are %s",
  { timeout: 120_000 },
  async (hints) => {
    await using scene = new StoreScene();
    const { operator, client, untilIdle } = await start(scene, hints);
    const ran = new Set();
    const names = ["triggered", "retried", "resumed", "scheduled", "revoked"];
    const jobs = {};
    for (const name of names) {
      const produce = ({ attempt }) => {
        if (name === "retried" && attempt === 1) throw new Error("not yet");
        ran.add(name);
      };
      await client.job(name, { produce, onError() {} });
      jobs[name] = await operator.job(name);
    }
    await jobs.resumed.pause();
    await jobs.resumed.trigger();
    const watch = client.watch("a");
    await watch.next();
    await untilIdle();

    const { token } = await operator.acquire("a");
    expect((await watch.next()).value.holders).toMatchObject([{ token }]);
    await operator.job("scheduled", { schedule: "*/2 * * * * ?" });
    await operator.revoke("tenure:job:revoked");
    await jobs.resumed.resume();
    for (const name of ["triggered", "retried", "revoked"]) await jobs[name].trigger();
    await eventually(() => expect(ran).toEqual(new Set(names)), { timeout: 60_000 });
  },
);

test.concurrent("an idle worker's job is defined again after a flush, and still paused", async () => {
  await using scene = new StoreScene();
  const { redis, operator, client, untilIdle } = await start(scene, "heard");
  await client.job("j", { produce() {} });
  const job = await operator.job("j");
  await job.pause();
  await untilIdle();
  await redis.call("FLUSHALL");
  await eventually(
    async () => expect((await operator.jobs().next()).value).toMatchObject({ name: "j", paused: true, workers: 1 }),
    { timeout: 60_000 },
  );
  await job.resume();
  expect(await job.wait((await job.trigger()).id)).toMatchObject({ state: "succeeded" });
}, 120_000);

test("a run that is queued behind empty ones starts, though its worker is otherwise idle", async () => {
  await using scene = new StoreScene();
  const redis = await scene.redis();
  const client = await scene.client(await scene.coordinator(redis));
  await client.job("other", { consume() {} });
  let finishFirst;
  const job = await client.job("j", {
    consume: (item) => (item === "first" ? new Promise((resolve) => (finishFirst = resolve)) : undefined),
  });
  const runs = [];
  for (const items of [["first"], [], [], ["last"]]) runs.push(await job.trigger({ items }));
  await eventually(() => expect(finishFirst).toBeDefined());
  // By then the triggers have been seen, so they wake nobody later.
  await (await monitorLooks(scene, redis))();
  finishFirst();
  expect(await job.wait(runs.at(-1).id)).toMatchObject({ state: "succeeded", done: 1 });
});
