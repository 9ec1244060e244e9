import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { enqueue, eventually, sceneTests, sdk } from "../support/scene.mjs";

/** Nothing here may be lost by accident, so leases leave room for a busy machine. */
const TTL = 6_000;
const test = sceneTests({ ttlMs: TTL });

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
    const loseReply = async (command, request, applied) => {
      await a.withLock("settled", () => {});
      if (hop === "Redis") relay.discardRepliesAfter(command);
      else relay.discard("down");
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
      const lock = await loseReply("acquire", take, granted);
      expect([lock.token]).toEqual(tokens);
      await loseReply("release", () => lock.release(), freed);
    }
    const holder = await b.acquire("x");
    const queued = async () => expect((await b.locks({ prefix: "x" }).next()).value.waiters).toBe(1);
    const waiter = await loseReply("acquire", () => enqueue(a, "x"), queued);
    expect(waiter.position).toBe(1);
    await holder.release();
    await (await waiter.granted).release();
    await freed();
    expect(kept.held).toBe(true);
  });
}

test("a waiter is granted within a TTL though its coordinator hears no pub/sub", async (scene) => {
  const toRedis = await scene.relay(scene.redis);
  const via = await scene.startCoordinator({ via: toRedis });
  const lock = await (await scene.client()).acquire("x");
  const waiter = await enqueue(await scene.client({ via }), "x");
  expect(toRedis.muteConnections(/subscribe/i)).toBeGreaterThan(0);
  await lock.release();
  expect(await Promise.race([waiter.granted, sleep(TTL)])).toHaveProperty("held", true);
});

test("a silent stream is closed only after the resume, so even a grace of 0 loses nothing", async (scene) => {
  const [relay, spare] = [await scene.relay(), await scene.relay()];
  // Or a slow answer could make it move before the test does.
  spare.refuse();
  const a = await scene.client({ via: [relay, spare], dropGraceMs: 0 });
  const lock = await a.acquire("x");
  const expectOrder = await lineUp([await scene.client()]);
  spare.heal();
  relay.discard("down");
  await once(a, "connected");
  await sleep(TTL);
  await expectOrder(lock);
});

test("after a coordinator's own notice the holder has until its deadline, whatever the grace", async (scene) => {
  const leaving = await scene.startCoordinator();
  const relay = await scene.relay();
  relay.refuse();
  const a = await scene.client({ via: [leaving, relay], dropGraceMs: 0 });
  const lock = await a.acquire("x");
  const expectOrder = await lineUp([await scene.client()]);
  leaving.signal("SIGTERM");
  expect((await once(a, "disconnected"))[0].reason).toBe("SHUTTING_DOWN");
  await sleep(TTL / 6);
  relay.heal();
  await once(a, "connected");
  await expectOrder(lock);
});

test("one renewal covers every lock, and counts from when it was sent", async (scene) => {
  const relay = await scene.relay();
  const client = await scene.client({ via: relay });
  const locks = await Promise.all(Array.from({ length: 300 }, (_, index) => client.acquire(`x/${index}`)));
  const delayMs = 250;
  relay.delay(delayMs, "down");
  await sleep(TTL);
  await once(client, "deadline");
  expect(locks[0].remainingMs).toBeLessThan(TTL - delayMs);
  expect(locks.filter((lock) => !lock.held)).toEqual([]);
});

test("clients with the same list of addresses spread over them", async (scene) => {
  const relays = [await scene.relay(), await scene.relay()];
  const address = relays.map((relay) => relay.address).join();
  const cut = [];
  // All 24 would draw alike once in eight million runs.
  for (let index = 0; index < 24; index++) {
    const client = await sdk.connect({ address, namespace: scene.namespace, dropGraceMs: 0 });
    scene.own({ stop: () => client.close() });
    cut.push({ client, lock: await client.acquire(`spread/${index}`) });
  }
  relays[0].reset();
  await eventually(() => expect(cut.some(({ lock }) => !lock.held)).toBe(true));
  expect(cut.some(({ lock }) => lock.held)).toBe(true);
  await Promise.all(cut.map(({ client }) => client.close()));
});

test("a coordinator exits on SIGTERM though a client never closes its connection", async (scene) => {
  const coordinator = await scene.startCoordinator();
  const relay = await scene.relay(coordinator);
  await (await scene.client({ via: relay, ttlMs: 1_500 })).acquire("x");
  relay.discard();
  expect(await coordinator.stop("SIGTERM")).toMatchObject({ code: 0 });
  await (await scene.client()).acquire("x");
});
