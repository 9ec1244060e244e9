import { once } from "node:events";
import { expect } from "vitest";
import { enqueue, failureOf, sceneTests, sdk } from "../../support/scene.mjs";

const T = 1_500;
const test = sceneTests({ ttlMs: 4 * T });

for (const renewInThread of [false, true]) {
  const how = renewInThread ? "renewed in a thread" : "renewed in the event loop";

  test(`a holder that hangs is told, and the next gets a higher token; ${how}`, async (scene) => {
    const client = await scene.client({ ttlMs: T, renewInThread });
    const [hung, other] = [await client.acquire("a", { maxHoldMs: 3 * T }), await client.acquire("other")];
    const began = performance.now();
    const told = once(hung.signal, "abort").then(() => performance.now());
    const next = await (await scene.client()).acquire("a");
    expect(hung.signal.reason.message).toMatch(/maximum hold ran out/);
    expect(await told).toBeGreaterThan(began + 3 * T - 500);
    expect([hung.held, hung.remainingMs, other.held]).toEqual([false, 0, true]);
    expect(next.token).toBeGreaterThan(hung.token);
  });

  test(`the lock passes on when its body has stopped, and not before; ${how}`, async (scene) => {
    const [client, rival] = [await scene.client({ renewInThread }), await scene.client()];
    let waiter;
    const body = async (lock) => {
      waiter = await enqueue(rival, "a");
      if (!lock.signal.aborted) await once(lock.signal, "abort");
      expect(lock.remainingMs).toBeGreaterThan(0);
      expect((await rival.inspect("a")).holders).toMatchObject([{ token: lock.token, revoked: true }]);
      return "partial";
    };
    const error = await failureOf(client.withLock("a", { maxHoldMs: 500 }, body));
    expect(error).toBeInstanceOf(sdk.LockLostError);
    expect(error.result).toBe("partial");
    expect((await rival.inspect("a")).holders).toMatchObject([{ revoked: false }]);
    await waiter.granted;
  });
}

test("the maximum hold counts from the grant, not from the wait", async (scene) => {
  const client = await scene.client();
  const first = await client.acquire("a", { maxHoldMs: 1_000 });
  const waiter = await enqueue(client, "a", { maxHoldMs: 500 });
  await once(first.signal, "abort");
  await first.release();
  expect((await waiter.granted).held).toBe(true);
});

test("a holder that misses the notice hears of it on another coordinator", async (scene) => {
  const [relay, second] = [await scene.relay(), await scene.startCoordinator()];
  const lock = await (await scene.client({ via: [relay, second] })).acquire("a", { maxHoldMs: 500 });
  relay.discard();
  await (await scene.client()).acquire("a");
  expect(lock.signal.reason.message).toMatch(/maximum hold ran out/);
});
