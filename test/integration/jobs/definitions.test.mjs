import { credentials, Metadata } from "@grpc/grpc-js";
import { expect } from "vitest";
import { JobServiceClient } from "../../../proto/typescript/gen/tenure/v1/job.ts";
import { eventually, failureOf, sceneTests } from "../../support/scene.mjs";

const test = sceneTests();
const YEARLY = "0 0 9 1 1 ? 2099";
const jobsKey = (scene) => `tenure:{${scene.namespace}}:jobs`;

/** Speaks the protocol, so that each call sends exactly what is written here. */
function service(scene) {
  const client = new JobServiceClient(scene.coordinator.address, credentials.createInsecure());
  scene.own({ stop: () => client.close() });
  const metadata = new Metadata();
  metadata.set("tenure-namespace", scene.namespace);
  const call = (method, request) =>
    new Promise((resolve, reject) =>
      client[method](request, metadata, (error, reply) => (error ? reject(error) : resolve(reply))),
    );
  const empty = {
    name: "j",
    schedule: "",
    dialect: "",
    timeZone: "",
    maxAttempts: 0,
    keepSettings: false,
    clearSchedule: false,
  };
  return {
    define: (settings) => call("defineJob", { ...empty, ...settings }),
    listed: async (name = "j") => (await call("listJobs", { pageToken: "" })).jobs.find((job) => job.name === name),
  };
}

async function stored(scene) {
  const script = "return cjson.encode(cmsgpack.unpack(redis.call('HGET', KEYS[1], 'j')))";
  return JSON.parse(await scene.redis.call("EVAL", script, 1, jobsKey(scene)));
}

/** Writes a job with the fields that version 0.1.0 gave it, from before dialects. */
async function storeOld(scene, timing) {
  await service(scene).define({});
  const { id } = await stored(scene);
  const job = { name: "j", id, run_count: 0, last_scheduled_at: 0, maxAttempts: 3, backoffMs: 1_000, ...timing };
  const script = "redis.call('HSET', KEYS[1], 'j', cmsgpack.pack(cjson.decode(ARGV[1])))";
  await scene.redis.call("EVAL", script, 1, jobsKey(scene), JSON.stringify(job));
}

/** Has a worker move an overdue schedule on, and resolves with its next time. */
async function moveOn(scene, settings) {
  const job = await (await scene.client()).job("j", { ...settings, produce() {} });
  const { listed } = service(scene);
  await eventually(async () => expect(+(await listed()).nextAt).toBeGreaterThan(Date.now()));
  await job.close();
  return (await listed()).nextAt;
}

test("a setting that is left out keeps its stored value", async (scene) => {
  const { define, listed } = service(scene);
  const client = await scene.client();
  await client.job("j", { schedule: YEARLY, timeZone: "Asia/Tokyo", catchUpMs: 5_000, backoffMs: 0 });
  await define({ schedule: YEARLY, dialect: "quartz" });
  await client.job("j", { consume() {}, maxAttempts: 5 });
  await define({ keepSettings: true, schedule: YEARLY });
  const timing = { schedule: YEARLY, dialect: "quartz", timeZone: "Asia/Tokyo" };
  expect(await listed()).toMatchObject({ ...timing, nextAt: new Date("2099-01-01T00:00Z") });
  await define({ clearSchedule: true });
  expect(await listed()).toMatchObject({ schedule: "", dialect: "", timeZone: "Asia/Tokyo", nextAt: undefined });
  expect(await stored(scene)).toMatchObject({ catchUpMs: 5_000, backoffMs: 0, maxAttempts: 5 });
});

test("a zone and a schedule that are each given alone combine, also at the same moment", async (scene) => {
  const { define, listed } = service(scene);
  for (let round = 0; round < 12; round++) {
    const name = `j${round}`;
    if (round % 2) await define({ name, schedule: "0 0 9 1 1 ? 2098" });
    const changes = [{ schedule: YEARLY }, { timeZone: "Asia/Tokyo" }];
    await Promise.all((round % 4 < 2 ? changes : changes.reverse()).map((change) => define({ name, ...change })));
    expect((await listed(name)).nextAt).toEqual(new Date("2099-01-01T00:00Z"));
  }
});

test("a dialect belongs to its schedule, and CRON_TZ sets the job's zone", async (scene) => {
  const { define, listed } = service(scene);
  await define({ schedule: "0 0 9 ? * 1", dialect: "spring" });
  expect((await listed()).nextAt.getUTCDay()).toBe(1);
  await define({ schedule: "0 0 9 ? * 1", dialect: "quartz" });
  expect((await listed()).nextAt.getUTCDay()).toBe(0);
  expect((await failureOf(define({ dialect: "spring" }))).details).toMatch(/dialect.*schedule/);
  expect((await failureOf(define({ schedule: "0 0 9 ? * 2" }))).details).toMatch(/ambiguous/);
  await define({ schedule: `CRON_TZ=Asia/Tokyo ${YEARLY}` });
  expect(await listed()).toMatchObject({ schedule: YEARLY, dialect: "", timeZone: "Asia/Tokyo" });
});

test("an overdue run survives the same definition and a new dialect, which then moves the schedule on", async (scene) => {
  const { define, listed } = service(scene);
  const timing = { schedule: "0 0 9 ? * 1", timeZone: "UTC" };
  await storeOld(scene, { ...timing, nextAt: Date.parse("2024-01-07T09:00Z") });
  await define(timing);
  expect((await listed()).nextAt).toEqual(new Date("2024-01-07T09:00Z"));
  await define({ ...timing, dialect: "spring" });
  expect((await listed()).nextAt).toEqual(new Date("2024-01-08T09:00Z"));
  expect((await moveOn(scene, {})).getUTCDay()).toBe(1);
});

for (const [schedule, timeZone, due, expected, doubt] of [
  ["0 0 9 ? * 1", "UTC", "2024-01-07T09:00Z", /^Sun.* 09:00:00/, "ambiguous"],
  ["0 10 * * ? *", "UTC", "2024-01-07T09:10Z", /:10:00/, "ambiguous"],
  ["0 0 8 31 2 SAT", "UTC", "2024-02-03T08:00Z", /^Sat, \d+ Feb \d+ 08:00:00/, "ambiguous"],
  ["0 9 * * *", "BST", "2024-01-07T03:00Z", / 03:00:00/, "abbreviation"],
]) {
  test(`${schedule} in ${timeZone}, stored before dialects, keeps its meaning when it is defined again`, async (scene) => {
    await storeOld(scene, { schedule, timeZone, nextAt: Date.parse(due) });
    expect((await moveOn(scene, { schedule, timeZone })).toUTCString()).toMatch(expected);
    await scene.coordinator.process.waitFor(new RegExp(`"warn".*${scene.namespace}.*${doubt}`));
    expect((await failureOf(service(scene).define({ name: "new", schedule, timeZone }))).details).toContain(doubt);
  });
}
