import { expect } from "vitest";
import { enqueue, failureOf, sceneTests, sdk, TTL } from "../support/scene.mjs";

const test = sceneTests();
const renewInThread = true;

/** Takes a lock, and blocks its event loop until a line comes in. */
async function blocked(client, options) {
  const lock = await client.acquire("a", options);
  console.log("blocked");
  require("node:child_process").spawnSync("head", ["-n1"], { stdio: ["inherit", "ignore", "ignore"] });
  console.log(`held ${lock.held} aborted ${lock.signal.aborted}`);
  await lock.release();
}

test("a lock outlasts an event loop blocked for 2T, with a cut in it, and the process then exits", async (scene) => {
  const relay = await scene.relay();
  const worker = scene.worker(blocked, { via: relay, renewInThread });
  await worker.waitFor(/blocked/);
  relay.reset();
  const rival = await scene.client();
  expect(await failureOf(rival.acquire("a", { waitMs: 2 * TTL }))).toBeInstanceOf(sdk.WaitTimeoutError);
  worker.child.stdin.end("\n");
  await worker.waitFor(/held true aborted false/);
  expect(await worker.exited).toMatchObject({ code: 0 });
});

for (const [cause, options, fault] of [
  ["a dark path", {}, (relay) => relay.discard()],
  ["its maximum hold", { maxHoldMs: 500 }, () => {}],
]) {
  test(`a lock lost to ${cause} while the loop was blocked reads as lost at the very next check`, async (scene) => {
    const relay = await scene.relay();
    const worker = scene.worker(blocked, { via: relay, renewInThread, input: options });
    await worker.waitFor(/blocked/);
    fault(relay);
    await (await scene.client()).acquire("a");
    relay.heal();
    worker.child.stdin.end("\n");
    expect((await worker.waitFor(/held .*\n/))[0]).toBe("held false aborted true\n");
  });
}

test("waits, cancels, errors and closing work as without a thread", async (scene) => {
  const client = await scene.client({ renewInThread });
  expect(client.terms.ttlMs).toBe(TTL);
  const lock = await client.acquire("a");
  expect(await client.tryAcquire("a")).toBeNull();
  expect(await failureOf(client.acquire("a", { limit: 2 }))).toBeInstanceOf(sdk.LimitMismatchError);
  const stop = new AbortController();
  const [cancelled, second, third] = [
    await enqueue(client, "a", { signal: stop.signal }),
    await enqueue(client, "a"),
    await enqueue(client, "a"),
  ];
  stop.abort("enough");
  expect(await failureOf(cancelled.granted)).toBe("enough");
  await lock.release();
  expect((await second.granted).token).toBeGreaterThan(lock.token);
  await client.close();
  expect(await failureOf(third.granted)).toBeInstanceOf(sdk.ClientClosedError);
  expect(second.lock.signal.reason).toBeInstanceOf(sdk.LockLostError);
  expect(await failureOf(client.acquire("b"))).toBeInstanceOf(sdk.ClientClosedError);
});

test("connect fails as without a thread", async (scene) => {
  const relay = await scene.relay();
  relay.refuse();
  expect(await failureOf(scene.client({ via: relay, renewInThread }))).toBeInstanceOf(sdk.UnavailableError);
  expect(await failureOf(scene.client({ ttlMs: 1, renewInThread }))).toBeInstanceOf(sdk.InvalidArgumentError);
});
