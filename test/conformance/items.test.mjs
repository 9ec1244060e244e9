// A job's settings, and what becomes of its items on their way.
import { expect } from "vitest";
import { RawClient } from "../support/raw-client.mjs";
import { conformance } from "./suite.mjs";

const runOnce = async (job, trigger) => job.do("waitRun", await job.do("trigger", trigger));

conformance({ ttlMs: 5_000, atOnce: 6 }, (test) => {
  test("a setting that is left out keeps its value, and a schedule can be cleared", async (scene, sdk) => {
    const [client, other] = [await sdk.connect(), await scene.client()];
    const stored = async () => (await other.jobs().next()).value;
    const schedule = { schedule: "0 0 9 29 2 1", dialect: "spring", timeZone: "Asia/Tokyo" };
    await client.job("j", { ...schedule, maxAttempts: 2, backoffMs: 1 });
    const { nextAt } = await stored();
    const attempts = [];
    const consume = ({ attempt }) => attempts.push(attempt) && Promise.reject(new Error("no"));
    const job = await client.job("j", { catchUpMs: 5_000, produce: () => [1], consume });
    await runOnce(job);
    expect([attempts, await stored()]).toMatchObject([[1, 2], { ...schedule, nextAt }]);
    await client.job("j", { clearSchedule: true });
    expect(await stored()).toMatchObject({ schedule: "", nextAt: undefined });
  });

  test("an item has one key on every delivery, and equal items have different ones", async (_scene, sdk) => {
    const keys = [];
    const consume = ({ key }) => (keys.push(key) <= 6 ? Promise.reject(new Error("no")) : null);
    const job = await (await sdk.connect()).job("j", { maxAttempts: 2, backoffMs: 1, consume });
    expect(await runOnce(job, { items: ["a", "a", "b"] })).toMatchObject({ setAside: 3 });
    expect((await job.do("setAside")).items.map(({ item }) => item)).toEqual(["a", "a", "b"]);
    await job.do("waitRun", await job.do("retryRun"));
    const first = keys.slice(0, 3);
    expect(keys).toEqual([...first, ...first, ...first]);
    await runOnce(job, { items: ["a"] });
    expect(new Set(keys).size).toBe(4);
  });

  test("many equal items each get a key, and arrive unchanged", async (_scene, sdk) => {
    const claims = [];
    const job = await (await sdk.connect()).job("j", {
      produce: () => Array(9).fill("a\t"),
      consume: (claim) => void claims.push(claim),
    });
    await runOnce(job);
    expect([new Set(claims.map(({ key }) => key)).size, new Set(claims.map(({ item }) => item))]).toEqual([
      9,
      new Set(["a\t"]),
    ]);
  });

  test("a large integer arrives exactly, and a number that would be rounded never arrives", async (scene, sdk) => {
    const received = [];
    const job = await (await sdk.connect()).job("j", {
      maxAttempts: 1,
      consume: ({ json }) => void received.push(json),
    });
    const [long, notJson] = ["0.12345678901234567890123456789", "{not json"];
    using raw = new RawClient(scene.coordinator.address, scene.namespace);
    const runId = await raw.trigger("j", ['{"id":1234567890123456789}', long, notJson]);
    await job.do("waitRun", { runId });
    expect(received[0].replaceAll(" ", "")).toBe('{"id":1234567890123456789}');
    const setAside = (await job.do("setAside")).items.map(({ text }) => text);
    expect([...received.slice(1), ...setAside]).toEqual([long, notJson]);
  });

  test("a produce that returns no list fails, though its worker does not consume", async (_scene, sdk) => {
    const job = await (await sdk.connect()).job("j", { maxAttempts: 1, produce: () => ({ rows: [1, 2] }) });
    expect(await runOnce(job)).toMatchObject({ state: "failed", total: 0 });
  });
});
