import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { enqueue, eventually, failureOf, sceneTests, sdk } from "../../support/scene.mjs";

const test = sceneTests({ ttlMs: 4_000 });

const next = async (watch) => (await watch.next()).value;
const brief = ({ name, holders, waiters }) => [name, holders[0]?.token, waiters];

test("a watch of a name starts with its state, and reports every hand-off in order", async (scene) => {
  const client = await scene.client();
  const watch = (await scene.client({ via: await scene.startCoordinator() })).watch("a");
  expect(brief(await next(watch))).toEqual(["a", undefined, 0]);
  const tokens = [];
  for (let turn = 0; turn < 50; turn++) {
    await client.withLock("a", ({ token }) => tokens.push(token));
    await client.withLock("ab", () => {});
  }
  for (const token of tokens) {
    expect([brief(await next(watch)), brief(await next(watch))]).toEqual([
      ["a", token, 0],
      ["a", undefined, 0],
    ]);
  }
});

test("a watch of a prefix starts with all that is held, over many pages", async (scene) => {
  const client = await scene.client();
  const locks = await Promise.all(Array.from({ length: 1_500 }, (_, index) => client.acquire(`p*/${index}`)));
  await client.acquire("px/other");
  const watch = client.watch({ prefix: "p*/" });
  const seen = [];
  while (seen.length < locks.length) seen.push((await next(watch)).name);
  expect(seen.sort()).toEqual(locks.map(({ name }) => name).sort());
  await locks[7].release();
  expect(brief(await next(watch))).toEqual(["p*/7", undefined, 0]);
});

test("after a reconnect a watch reports what is different, and nothing else", async (scene) => {
  const [relay, client] = [await scene.relay(), await scene.client()];
  const [kept, freed] = [await client.acquire("kept"), await client.acquire("freed")];
  const interruptions = [];
  const watch = (await scene.client({ via: relay })).watch(
    { prefix: "" },
    { onInterrupted: (error) => interruptions.push(error) },
  );
  expect([(await next(watch)).name, (await next(watch)).name].sort()).toEqual(["freed", "kept"]);
  relay.refuse();
  relay.reset();
  await freed.release();
  const taken = await client.acquire("taken");
  const first = next(watch);
  await eventually(() => expect(interruptions[0]).toBeInstanceOf(sdk.UnavailableError));
  relay.heal();
  expect([brief(await first), brief(await next(watch))]).toEqual([
    ["taken", taken.token, 0],
    ["freed", undefined, 0],
  ]);
  await kept.release();
  expect(brief(await next(watch))).toEqual(["kept", undefined, 0]);
});

test("a watch leaves a path that has gone dark", async (scene) => {
  const relay = await scene.relay();
  const watch = (await scene.client({ via: [relay, scene.coordinator] })).watch("a");
  await next(watch);
  relay.discard();
  const lock = await (await scene.client()).acquire("a");
  expect(brief(await next(watch))).toEqual(["a", lock.token, 0]);
  // The coordinator would take two minutes to give up on its end.
  relay.reset();
});

test("a watch ends with its signal or its client, and refuses a bad target", async (scene) => {
  const client = await scene.client();
  const stop = new AbortController();
  const [stopped, closed] = [client.watch("a", { signal: stop.signal }), client.watch("a")];
  await Promise.all([next(stopped), next(closed)]);
  const [failure, end] = [failureOf(next(stopped)), closed.next()];
  stop.abort("enough");
  expect(await failure).toBe("enough");
  for (const target of ["", { name: "a" }, { prefix: 1 }, undefined]) {
    expect(await failureOf(next(client.watch(target)))).toBeInstanceOf(sdk.InvalidArgumentError);
  }
  await client.close();
  expect((await end).done).toBe(true);
});

test("candidates lead in turn, and others read and watch the leader", async (scene) => {
  const [a, b, observer] = await Promise.all([0, 1, 2].map(async () => (await scene.client()).election("e")));
  const watch = observer.watch();
  expect([await observer.leader(), await next(watch)]).toEqual([null, null]);
  const first = await a.campaign("a:80");
  const second = await enqueue({ acquire: (_name, options) => b.campaign("b:80", options) });
  expect(await observer.leader()).toMatchObject({ value: "a:80", token: first.token, pid: process.pid });
  await first.resign();
  const { token } = await second.granted;
  await second.lock.resign();
  expect([await next(watch), await next(watch), await next(watch)]).toMatchObject([
    { value: "a:80" },
    { value: "b:80", token },
    null,
  ]);
});

test("stopping the service for T/2, 2T and 10T never gives two leaders, and one leads after each", async (scene) => {
  const T = 1_000;
  const coordinator = await scene.startCoordinator();
  const terms = [];
  const overlaps = [];
  for (const value of ["a", "b"]) {
    const election = (await scene.client({ via: coordinator, ttlMs: T })).election("e");
    const campaign = async () => {
      const term = await election.campaign(value);
      overlaps.push(...terms.filter(({ held }) => held));
      terms.push(term);
      if (term.held) await once(term.signal, "abort");
      await campaign();
    };
    campaign().catch((error) => expect(error).toBeInstanceOf(sdk.ClientClosedError));
  }
  const observer = (await scene.client({ via: coordinator })).election("e");
  for (const stopMs of [0, T / 2, 2 * T, 10 * T]) {
    coordinator.signal("SIGSTOP");
    await sleep(stopMs);
    coordinator.signal("SIGCONT");
    await eventually(async () => {
      const leader = await observer.leader();
      expect(terms.filter(({ held }) => held).map(({ token }) => token)).toEqual([leader.token]);
    });
  }
  expect(overlaps).toEqual([]);
  expect(terms.length).toBeGreaterThanOrEqual(3);
  expect(terms.map(({ token }) => token)).toEqual(terms.map(({ token }) => token).sort());
});
