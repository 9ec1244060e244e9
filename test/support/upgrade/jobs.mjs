// Each function stores one kind of job, and returns its check, as those in locks.mjs do.
import { expect } from "vitest";
import { eventually } from "../scene.mjs";

const numbers = (length) => Array.from({ length }, (_, index) => index + 1);

/** Holds a worker in the middle of its work. */
function gate() {
  const gate = {};
  const opened = new Promise((resolve) => Object.assign(gate, { open: resolve }));
  gate.reached = new Promise((resolve) => {
    gate.pass = () => {
      resolve();
      return opened;
    };
  });
  return gate;
}

/** Joins a job as a consumer. `seen` gets each item with its attempt. */
async function consumeAll(client, name, options) {
  const seen = [];
  const job = await client.job(name, { consume: (item, { attempt }) => seen.push([item, attempt]), ...options });
  return { job, seen };
}

export async function schedules(old) {
  const client = await old();
  // Today this one is refused unless it names its dialect.
  await client.job("last friday", { schedule: "0 15 10 ? * 6L", timeZone: "Europe/Paris", catchUpMs: 60_000 });
  const ticking = await client.job("every second", { schedule: "* * * * * *", produce: () => {} });
  await eventually(async () => expect((await ticking.runs()).map(({ state }) => state)).toContain("succeeded"));
  await ticking.close();
  const [{ scheduledAt: last }] = await ticking.runs();
  return async (client) => {
    const times = [];
    await client.job("every second", { produce: ({ scheduledAt }) => void times.push(scheduledAt) });
    await eventually(() => expect(times.filter((time) => time > last)).not.toEqual([]));
  };
}

export async function queuedRunsAndKeys(old) {
  const job = await (await old()).job("queued", { maxAttempts: 2 });
  await job.trigger({ key: "monday", items: [{ id: 1 }, "é", "é"] });
  const { id } = await job.trigger({ key: "tuesday", items: [null] });
  return async (client) => {
    const { job, seen } = await consumeAll(client, "queued");
    expect(await job.wait(id)).toMatchObject({ state: "succeeded", key: "tuesday", done: 1 });
    expect(seen.map(([item]) => item)).toEqual([{ id: 1 }, "é", "é", null]);
    expect(await job.trigger({ key: "monday", items: [] })).toMatchObject({ created: false });
  };
}

export async function halfProducedRun(old) {
  const producing = gate();
  const attempts = [];
  // The SDK sends its list a thousand items at a time.
  async function* produce({ attempt }) {
    attempts.push(attempt);
    yield* numbers(1_000);
    await producing.pass();
    yield 1_001;
  }
  const { id } = await (await (await old()).job("half produced", { produce })).trigger();
  await producing.reached;
  return async (client) => {
    producing.open();
    const { job, seen } = await consumeAll(client, "half produced", { batchSize: 500 });
    expect(await job.wait(id)).toMatchObject({ state: "succeeded", total: 1_001 });
    expect({ attempts, seen }).toEqual({ attempts: [1], seen: numbers(1_001).map((item) => [item, 1]) });
  };
}

export async function halfConsumedRunWithAClaim(old) {
  const consuming = gate();
  const byOld = [];
  const consume = async (item) => {
    if (item === 3) await consuming.pass();
    byOld.push(item);
  };
  const { id } = await (await (await old()).job("claimed", { batchSize: 2, consume })).trigger({ items: numbers(6) });
  await consuming.reached;
  return async (client) => {
    const { job, seen } = await consumeAll(client, "claimed");
    await eventually(async () => expect(await job.runs()).toMatchObject([{ state: "consuming", done: 4 }]));
    consuming.open();
    expect(await job.wait(id)).toMatchObject({ state: "succeeded", done: 6, retries: 0 });
    expect({ byOld, byNew: seen.map(([item]) => item) }).toEqual({ byOld: [1, 2, 3, 4], byNew: [5, 6] });
  };
}

export async function retries(old) {
  const consuming = gate();
  const consume = () => consuming.pass().then(() => Promise.reject(new Error("not yet")));
  const job = await (await old()).job("retrying", { backoffMs: 1, batchSize: 2, consume });
  const { id } = await job.trigger({ items: ["failed", "given back", "unclaimed"] });
  await consuming.reached;
  await Promise.all([job.close(), consuming.open()]);
  return async (client) => {
    const { job, seen } = await consumeAll(client, "retrying");
    expect(await job.wait(id)).toMatchObject({ state: "succeeded", done: 3, retries: 1 });
    expect(seen.sort().join(" ")).toBe("failed,2 given back,1 unclaimed,1");
  };
}

export async function itemsOfAVanishedWorker(old) {
  const [consuming, vanishing] = [gate(), await old()];
  const { id } = await (await vanishing.job("suspect", { consume: consuming.pass })).trigger({ items: [1, 2] });
  await consuming.reached;
  await vanishing.close();
  // Any worker's call notices the loss, and this one takes no items.
  await (await old()).job("suspect", { produce: () => {} });
  return async (client) => {
    const claims = new Map();
    const job = await client.job("suspect", { consume: (item, { token }) => claims.set(token, item) });
    expect(await job.wait(id)).toMatchObject({ state: "succeeded", done: 2 });
    expect([...claims.values()], "each has a claim of its own").toEqual([1, 2]);
  };
}

export async function setAsideItems(old) {
  const consume = (item) => {
    if (item.bad) throw new Error(`no ${item.bad}`);
  };
  const job = await (await old()).job("failing", { maxAttempts: 2, backoffMs: 1, consume });
  const { id } = await job.trigger({ items: [{ bad: "stock" }, {}, { bad: "price" }] });
  await job.wait(id);
  await job.close();
  return async (client) => {
    const { job, seen } = await consumeAll(client, "failing");
    const setAside = [];
    for await (const { item, error } of job.setAside()) setAside.push([item.bad, error]);
    expect(setAside.join("; ")).toBe("stock,Error: no stock; price,Error: no price");
    expect(await job.retry()).toBe(id);
    expect(await job.wait(id)).toMatchObject({ state: "succeeded", done: 3, setAside: 0 });
    expect(seen.map(([item]) => item)).toEqual([{ bad: "stock" }, { bad: "price" }]);
  };
}
