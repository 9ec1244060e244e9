import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { enqueue, eventually, sceneTests, TTL } from "../support/scene.mjs";

const test = sceneTests();

/** Queues the clients one by one. The returned function checks that they are granted in that order. */
async function lineUp(clients) {
  const grants = [];
  const turns = [];
  for (const [index, client] of clients.entries()) {
    const waiter = await enqueue(client, "x");
    expect(waiter.position).toBe(index + 1);
    const turn = waiter.granted.then((lock) => {
      grants.push({ index, token: lock.token });
      return lock.release();
    });
    turns.push(turn.catch(() => {}));
  }
  return async (holder) => {
    expect([holder.held, grants]).toEqual([true, []]);
    await holder.release();
    await Promise.all(turns);
    expect(grants.map(({ index }) => index)).toEqual([...clients.keys()]);
    for (const [index, { token }] of grants.entries())
      expect(token).toBeGreaterThan((grants[index - 1] ?? holder).token);
  };
}

async function holdersOf(client, name) {
  const { value } = await client.locks({ prefix: name }).next();
  return value?.holders.map(({ token }) => token) ?? [];
}

test("five waiters keep their order through a hold of 20 TTLs, though one reconnects", async (scene) => {
  const ttlMs = 1_200;
  const relay = await scene.relay();
  const lock = await (await scene.client({ ttlMs })).acquire("x");
  const clients = [];
  for (const via of [undefined, relay, undefined, undefined, undefined]) {
    clients.push(await scene.client({ via, ttlMs, dropGraceMs: ttlMs }));
  }
  const expectOrder = await lineUp(clients);
  await sleep(ttlMs * 10);
  relay.reset();
  await once(clients[1], "connected");
  await sleep(ttlMs * 10);
  await expectOrder(lock);
});

test("a wait of five TTLs ends with a full lease", async (scene) => {
  const ttlMs = 2_000;
  const first = await (await scene.client()).acquire("x");
  const waiter = await enqueue(await scene.client({ ttlMs }), "x");
  await sleep(ttlMs * 5);
  await first.release();
  const lock = await waiter.granted;
  expect(lock.remainingMs).toBeGreaterThan(ttlMs / 3);
  await sleep(ttlMs * 2);
  expect(lock.held).toBe(true);
});

test("waiters on two coordinators are granted in arrival order", async (scene) => {
  const coordinators = [scene.coordinator, await scene.startCoordinator()];
  const lock = await (await scene.client()).acquire("x");
  const clients = [];
  for (let index = 0; index < 10; index++) clients.push(await scene.client({ via: coordinators[index % 2] }));
  await (await lineUp(clients))(lock);
});

for (const signal of ["SIGTERM", "SIGKILL", "SIGSTOP"]) {
  test(`${signal} to the coordinator in use loses no lock and no place in the queue`, async (scene) => {
    const doomed = await scene.startCoordinator();
    const via = [doomed, scene.coordinator];
    const holder = await scene.client({ via });
    const lock = await holder.acquire("x");
    const expectOrder = await lineUp([await scene.client({ via }), await scene.client(), await scene.client({ via })]);
    doomed.signal(signal);
    await once(holder, "connected");
    await sleep(TTL);
    await expectOrder(lock);
  });
}

test("a reset, even with connections refused for half the grace, keeps the token and the queue", async (scene) => {
  const relay = await scene.relay();
  const a = await scene.client({ via: relay, dropGraceMs: TTL });
  const lock = await a.acquire("x");
  const expectOrder = await lineUp([await scene.client()]);
  relay.reset();
  await once(a, "connected");
  relay.refuse();
  relay.reset();
  await once(a, "disconnected");
  expect(lock.remainingMs).toBeLessThanOrEqual((TTL * 2) / 3);
  await sleep(TTL / 2);
  relay.heal();
  await sleep(TTL);
  expect(await holdersOf(a, "x")).toEqual([lock.token]);
  await expectOrder(lock);
});

test("a resume that a frozen coordinator delivers late changes nothing", async (scene) => {
  const [first, slow] = [await scene.relay(), await scene.startCoordinator()];
  const toSlow = await scene.relay(slow);
  const a = await scene.client({ via: [first, toSlow, scene.coordinator], dropGraceMs: TTL });
  const lock = await a.acquire("x");
  const expectOrder = await lineUp([await scene.client()]);
  slow.signal("SIGSTOP");
  first.refuse();
  first.reset();
  await once(a, "connected");
  const later = await a.acquire("y");
  slow.signal("SIGCONT");
  await sleep(TTL);
  expect(await holdersOf(a, "y")).toEqual([later.token]);
  await expectOrder(lock);
});

test("a release that is delivered again after a new acquire frees nothing", async (scene) => {
  const toRedis = await scene.relay(scene.redis);
  const a = await scene.client({ via: [await scene.startCoordinator({ via: toRedis }), scene.coordinator] });
  const first = await a.acquire("x");
  // The release waits in the relay, while the client repeats it through the other coordinator.
  const stalled = toRedis.stall(TTL);
  await first.release();
  const second = await a.acquire("x");
  await stalled;
  await sleep(TTL / 2);
  expect(second.held).toBe(true);
  expect(await holdersOf(await scene.client(), "x")).toEqual([second.token]);
});

for (const hop of ["coordinator", "Redis"]) {
  test(`a request whose reply from ${hop} is lost applies once`, async (scene) => {
    const relay = await scene.relay(hop === "Redis" ? scene.redis : scene.coordinator);
    const via = hop === "Redis" ? [await scene.startCoordinator({ via: relay })] : [relay];
    const [a, b] = [await scene.client({ via, dropGraceMs: TTL }), await scene.client()];
    const kept = await a.acquire("kept");
    /** Hides replies until `applied` passes, which shows that the request reached Redis. */
    const loseReply = async (request, applied) => {
      await a.withLock("settled", () => {});
      relay.discard("down");
      const reply = request();
      await eventually(applied);
      relay.heal();
      return await reply;
    };
    let tokens;
    const granted = async () => {
      tokens = await holdersOf(b, "x");
      expect(tokens).toHaveLength(1);
    };
    const freed = async () => expect(await holdersOf(b, "x")).toEqual([]);
    for (const take of [() => a.acquire("x"), () => a.tryAcquire("x")]) {
      const lock = await loseReply(take, granted);
      expect([lock.token]).toEqual(tokens);
      await loseReply(() => lock.release(), freed);
    }
    const holder = await b.acquire("x");
    const queued = async () => expect((await b.locks({ prefix: "x" }).next()).value.waiters).toBe(1);
    const waiter = await loseReply(() => enqueue(a, "x"), queued);
    expect(waiter.position).toBe(1);
    await holder.release();
    await (await waiter.granted).release();
    await freed();
    expect(kept.held).toBe(true);
  });
}

test("a waiter is granted within a TTL though its coordinator hears no pub/sub", async (scene) => {
  const toRedis = await scene.relay(scene.redis);
  const lock = await (await scene.client()).acquire("x");
  const waiter = await enqueue(await scene.client({ via: await scene.startCoordinator({ via: toRedis }) }), "x");
  expect(toRedis.muteConnections(/subscribe/i)).toBeGreaterThan(0);
  await lock.release();
  expect(await Promise.race([waiter.granted, sleep(TTL)])).toHaveProperty("held", true);
});
