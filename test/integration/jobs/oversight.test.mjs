// What someone on call sees of a job, and can do about it.
import { expect } from "vitest";
import { initialise, RedisServer } from "../../support/redis.mjs";
import { eventually, failureOf, sceneTests, sdk } from "../../support/scene.mjs";

const test = sceneTests({ atOnce: 4, ttlMs: 5_000 });
const statusOf = async (client) => (await client.jobs().next()).value;
const becomes = (client, status) => eventually(async () => expect(await statusOf(client)).toMatchObject(status));
const untilAborted = (signal) => new Promise((resolve) => signal.addEventListener("abort", () => resolve()));
const onError = () => {};

test("a cancelled run ends when its last worker has died", async (scene) => {
  const worker = scene.worker((client) => client.job("j", { consume: () => new Promise(() => console.log("on it")) }));
  const job = await (await scene.client()).job("j");
  const { id } = await job.trigger({ items: [1, 2] });
  await worker.waitFor(/on it/);
  await job.cancel();
  expect(await job.runs()).toMatchObject([{ state: "consuming", cancelling: true }]);
  await worker.stop();
  expect(await job.wait(id)).toMatchObject({ state: "cancelled", cancelling: false });
});

test("a job is overdue from its first time until a run succeeds, with or without workers", async (scene) => {
  const client = await scene.client();
  await client.job("j", { schedule: "* * * * * *", maxAttempts: 1 });
  await eventually(async () => expect((await statusOf(client)).overdueMs).toBeGreaterThan(1_000));
  const before = (await statusOf(client)).overdueMs;
  let mended = false;
  const produce = () => (mended ? undefined : Promise.reject(new Error("no")));
  const job = await client.job("j", { produce, consume() {}, onError });
  await becomes(client, { last: { state: "failed" } });
  expect((await job.wait((await job.trigger({ items: [1] })).id)).state).toBe("succeeded");
  expect((await statusOf(client)).overdueMs).toBeGreaterThanOrEqual(before);
  mended = true;
  await eventually(async () => expect((await statusOf(client)).overdueMs).toBeUndefined());
  expect((await statusOf(client)).succeededAt).toBeInstanceOf(Date);
});

test("a run that nobody takes is stalled, but one that is paused or backs off is not", async (scene) => {
  const client = await scene.client();
  const job = await client.job("j", { backoffMs: 600_000 });
  await job.trigger({ items: [1] });
  await eventually(async () => expect((await statusOf(client)).stalledMs).toBeGreaterThan(100));
  await job.pause();
  expect(await statusOf(client)).toMatchObject({ paused: true, stalledMs: undefined });
  await job.resume();
  await client.job("j", { consume: () => Promise.reject(new Error("no")), onError });
  await becomes(client, { current: { retries: 1 }, stalledMs: 0 });
  await job.cancel();
});

test("a pause lets the batch at hand finish, and hands out no other", async (scene) => {
  const client = await scene.client();
  const consumed = [];
  const consume = (item) => consumed.push(item) === 1 && job.pause();
  const job = await client.job("j", { consume, batchSize: 2 });
  const { id } = await job.trigger({ items: [1, 2, 3] });
  // The call that reported the batch would have brought the next.
  await becomes(client, { current: { done: 2 } });
  expect([await job.claims(), consumed]).toEqual([[], [1, 2]]);
  await job.resume();
  expect(await job.wait(id)).toMatchObject({ state: "succeeded", done: 3 });
});

test("a pause outlasts the loss of Redis's data, and ends with a resume or with its job", async (scene) => {
  const redis = scene.own(await RedisServer.start());
  await initialise(redis.url);
  const client = await scene.client({ via: await scene.startCoordinator({ via: redis }) });
  const afterLoss = async () => {
    await redis.call("FLUSHALL");
    await client.withLock("the recovery is over", () => {});
  };
  const define = () => client.job("j", { maxAttempts: 1 });
  const pausedOnceDefined = async () => (await define()) && (await statusOf(client)).paused;
  const job = await define();
  await job.pause();
  await afterLoss();
  expect(await pausedOnceDefined()).toBe(true);
  await afterLoss();
  await job.resume();
  expect(await pausedOnceDefined()).toBe(false);
  await job.pause();
  await job.delete();
  await afterLoss();
  expect(await pausedOnceDefined()).toBe(false);
  await client.close();
});

test("failing a claim whose item is not known yet makes its items run alone, and a final verdict stands", async (scene) => {
  const [client, signals] = [await scene.client(), []];
  let release;
  const consume = (item, { signal }) => {
    if (item !== "hung") return undefined;
    return signals.push(signal) === 1 ? untilAborted(signal) : new Promise((resolve) => (release = resolve));
  };
  const job = await client.job("j", { consume, onError });
  const { id } = await job.trigger({ items: ["hung", "b"] });
  const claimAtCall = async (count) => {
    await eventually(() => expect(signals).toHaveLength(count));
    return (await job.claims())[0];
  };
  await job.failClaim((await claimAtCall(1)).token);
  const second = await claimAtCall(2);
  // On a slow machine the worker may have named its item first, which then counts as an attempt.
  expect([second.size, second.attempt]).toSatisfy(([size, attempt]) => size === 1 || attempt === 2);
  await eventually(async () => expect((await job.claims())[0].item).toBe('"hung"'));
  await job.failClaim(second.token, { final: true });
  await job.failClaim(second.token);
  // An item that ends before its worker has heard is done.
  await eventually(() => expect(signals[1].aborted).toBe(true));
  release();
  expect(await job.wait(id)).toMatchObject({ done: 1, setAside: 1 });
});

test("a run that was triggered first takes the settings of the definition that comes later", async (scene) => {
  const client = await scene.client();
  const { id, defined } = await (await client.job("j")).trigger();
  const job = await client.job("j", { maxAttempts: 1, produce: () => Promise.reject(new Error("no")), onError });
  expect([defined, await job.wait(id)]).toMatchObject([false, { state: "failed", error: "Error: no" }]);
  expect((await job.trigger({ items: [] })).defined).toBe(true);
});

test("a call that returns because its signal aborted has still timed out", async (scene) => {
  const errors = [];
  const consume = (_item, { signal }) => untilAborted(signal);
  const options = { consume, timeoutMs: 20, maxAttempts: 1, onError: (error) => errors.push(error.name) };
  const client = await scene.client();
  const job = await client.job("j", options);
  expect(await job.wait((await job.trigger({ items: [1] })).id)).toMatchObject({ state: "failed", setAside: 1 });
  expect(errors).toEqual(["TimeoutError"]);
  for (const timeoutMs of [0, -1, "1s", 2 ** 40]) {
    expect(await failureOf(client.job("j", { consume, timeoutMs }))).toBeInstanceOf(sdk.InvalidArgumentError);
  }
});

test("the commands show a hung producer, fail it, and pause and resume its job", async (scene) => {
  const jobs = (...args) => scene.command("jobs", ...args).exited;
  const client = await scene.client({ label: "importer" });
  const job = await client.job("j", { produce: ({ signal }) => untilAborted(signal) });
  const { id } = await job.trigger();
  await eventually(async () => expect(await job.claims()).toHaveLength(1));
  const [, token] = /^(\d+) .*\(importer\).* 1 +trigger:\S+ +\(producing\)$/m.exec((await jobs("claims", "j")).stdout);
  expect((await jobs("fail", "j", token, "--final", "--reason", "stuck")).code).toBe(0);
  expect(await job.wait(id)).toMatchObject({ state: "failed", error: "an operator failed it: stuck" });
  expect(await jobs("fail", "j", token)).toMatchObject({ code: 1, stderr: expect.stringMatching(/no such claim/) });
  expect([(await jobs("pause", "j")).stdout, (await statusOf(client)).paused]).toEqual(["paused j\n", true]);
  expect([(await jobs("resume", "j")).stdout, (await statusOf(client)).paused]).toEqual(["resumed j\n", false]);
  expect((await failureOf((await client.job("typo")).pause())).reason).toBe("NOT_FOUND");
});
