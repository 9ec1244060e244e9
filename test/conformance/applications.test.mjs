// What a long-running application needs of a client.
import { expect } from "vitest";
import { enqueue, eventually, failureOf } from "../support/scene.mjs";
import { conformance, gate } from "./suite.mjs";

conformance({ ttlMs: 6_000, atOnce: 6 }, (test) => {
  test("a lazy client starts in an outage, and its health follows the truth", async (scene, sdk) => {
    const relay = await scene.relay();
    relay.refuse();
    const client = await sdk.connect({ via: relay, lazy: true });
    const health = () => client.send("health").result;
    const down = { canGrant: false, reason: "UNREACHABLE", message: expect.stringContaining(relay.address) };
    expect([await health(), await client.request("x", {}, "try").kind]).toMatchObject([down, "unavailable"]);
    const wait = client.request("x");
    relay.heal();
    await (await wait.granted).release();
    expect(await health()).toMatchObject({ canGrant: true });
    relay.refuse();
    relay.reset();
    expect(await health()).toMatchObject(down);
    relay.heal();
    expect(await health()).toMatchObject({ canGrant: true });
  });

  test("the first try succeeds once one of a lazy client's addresses has come up", async (scene, sdk) => {
    const via = [await scene.relay(), await scene.relay()];
    for (const relay of via) relay.refuse();
    const client = await sdk.connect({ via, lazy: true });
    expect(await client.send("health").result).toMatchObject({ canGrant: false });
    via[1].heal();
    expect(await client.tryAcquire("x")).not.toBeNull();
  });

  test("the first try and the first call succeed after a balancer has forgotten the idle connections", async (scene, sdk) => {
    const relay = await scene.relay();
    const client = await sdk.connect({ via: relay });
    await (await client.acquire("x")).release();
    await client.send("inspect", { name: "x" }).result;
    const closed = async () => expect(await scene.redis.call("EXISTS", `tenure:{${scene.namespace}}:expiries`)).toBe(0);
    await eventually(closed, { timeout: 30_000 });
    relay.forget();
    const lock = await client.tryAcquire("x");
    expect((await client.send("inspect", { name: "x" }).result).tokens).toEqual([`${lock.token}`]);
  });

  test("a scope that asks to re-enter shares the grant around it, and leaves it held", async (scene, sdk) => {
    const [client, rival] = [await sdk.connect(), await scene.client()];
    const seen = [];
    const body = async ({ token }) => void seen.push(await rival.checkToken("x", BigInt(token)));
    const nest = (outer, inner) => client.send("nest", { ...outer, inner: { reentrant: true, ...inner } }, { body });
    const { outer, inner } = await nest({ names: ["x", "y"] }, { names: ["x"], shared: true }).result;
    expect([inner, seen]).toEqual([outer, [true]]);
    const apart = await nest({ names: ["x"] }, { names: ["z"] }).result;
    expect(apart.inner).not.toBe(apart.outer);
    expect(await nest({ names: ["x"], shared: true }, { names: ["x"] }).kind).toBe("invalid");
    expect(await nest({ names: ["x"] }, { names: ["x", "y"] }).kind).toBe("invalid");
    await rival.withLock(["x", "y", "z"], () => {});
  });

  test("a wait that times out on the caller's own lock says so", async (scene, sdk) => {
    const client = await sdk.connect();
    await (await scene.client()).acquire("other");
    const timeOut = (name) =>
      failureOf(client.send("nest", { names: ["x"], inner: { names: [name], waitMs: 50 } }).result);
    expect(await timeOut("x")).toMatchObject({
      kind: "timeout",
      message: expect.stringMatching(/this same client.*re-?entrant/is),
    });
    expect(await timeOut("other")).toMatchObject({
      kind: "timeout",
      message: expect.not.stringMatching(/same client/),
    });
  });

  test("a leader campaigns again after each loss, until its body returns", async (scene, sdk) => {
    const [client, operator, tokens] = [await sdk.connect(), await scene.client(), []];
    async function term({ token }) {
      if (tokens.push(BigInt(token)) === 3) return;
      await operator.revoke("e");
      await leading.event("aborted", tokens.length - 1);
      if (tokens.length === 2) throw new Error("its way of stopping");
    }
    const leading = client.send("lead", { name: "e", value: "v", stubborn: true }, { term });
    await leading.result;
    expect([new Set(tokens).size, await operator.election("e").leader()]).toEqual([3, null]);
    const failing = client.send("lead", { name: "e", value: "v" }, { term: () => Promise.reject(new Error("no")) });
    expect([await failing.kind, await operator.election("e").leader()]).toEqual(["user", null]);
  });

  test("stopping a leader tells its body, and keeps the lead until that has ended", async (scene, sdk) => {
    const [client, rival, began, end] = [await sdk.connect(), await scene.client(), gate(), gate()];
    const leading = client.send("lead", { name: "e", value: "v", stubborn: true }, { term: () => began.open() ?? end });
    await began;
    const next = await enqueue(rival, "e");
    await leading.cancel();
    await leading.event("aborted");
    expect([(await rival.election("e").leader()).value, next.lock]).toEqual(["v", undefined]);
    end.open();
    expect(await leading.kind).toMatch(/^(ok|cancelled)$/);
    await next.granted;
  });
});
