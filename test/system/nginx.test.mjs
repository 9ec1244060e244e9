import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { startHarshNginx, startNginx } from "../support/nginx.mjs";
import { enqueue, sceneTests } from "../support/scene.mjs";

const TTL = 4_000;
const test = sceneTests({ ttlMs: TTL });

/** Holds and waits for ten TTLs, and returns how often the holder's stream was cut. */
async function holdAndWait(scene, via) {
  const [a, b] = [await scene.client({ via }), await scene.client({ via })];
  let cuts = 0;
  a.on("disconnected", () => cuts++);
  const lock = await a.acquire("x");
  const waiter = await enqueue(b, "x");
  const behind = await enqueue(await scene.client(), "x");
  const end = performance.now() + TTL * 10;
  while (performance.now() < end) {
    // Long names carry a stream past a limit on its body.
    await a.withLock("n".repeat(500), () => {});
    await sleep(250);
  }
  expect([lock.held, waiter.lock]).toEqual([true, undefined]);
  await lock.release();
  expect((await Promise.race([waiter.granted, behind.granted])).token).toBe(waiter.lock.token);
  expect(behind.lock).toBeUndefined();
  return cuts;
}

test("the documented configuration never cuts a stream", async (scene) => {
  expect(await holdAndWait(scene, await startNginx(scene))).toBe(0);
});

test("a 3 s idle limit, a 4 KiB body limit and a reload every 5 s lose no lock and no place", async (scene) => {
  expect(await holdAndWait(scene, await startHarshNginx(scene))).toBeGreaterThan(4);
});
