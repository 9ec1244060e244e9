import { expect } from "vitest";
import { enqueue, eventually } from "../support/scene.mjs";
import { Answer } from "./driver.mjs";
import { conformance, gate } from "./suite.mjs";

const TTL = 4_000;
/** Longer than any test, so that a close which waits for itself fails it. */
const FOR_EVER = 600_000;
// biome-ignore lint/suspicious/noThenProperty: it is the name of a field in the driver's protocol.
const closing = (what) => new Answer({ then: what });

conformance({ ttlMs: TTL, atOnce: 6 }, (test) => {
  async function inScope(scene, sdk) {
    const [client, rival] = [await sdk.connect(), await scene.client()];
    const [entered, finish] = [gate(), gate()];
    const body = ({ token }) => entered.open(BigInt(token)) ?? finish;
    const scope = client.send("scope", { names: ["x"], stubborn: true }, { body });
    const token = await entered;
    return { client, rival, scope, token, finish, waiter: await enqueue(rival, "x") };
  }

  /** Resolves once Redis has renewed the lease of the lock's holder. */
  async function renewal(observer, name) {
    const timeLeft = async () => (await observer.inspect(name)).holders[0].timeLeftMs;
    await eventually(async () => expect(await timeLeft()).toBeLessThan(TTL - 500));
    await eventually(async () => expect(await timeLeft()).toBeGreaterThan(TTL - 500));
  }

  test("closing tells a body and ends waits, and renews the lock until the body has ended", async (scene, sdk) => {
    const { client, rival, scope, token, finish, waiter } = await inScope(scene, sdk);
    const wait = await client.enqueue("x");
    const closes = [0, 1].map(() => client.send("close", { timeoutMs: FOR_EVER }));
    await scope.event("aborted");
    expect([await wait.kind, await client.request("y").kind]).toEqual(["closed", "closed"]);
    await renewal(rival, "x");
    expect([await rival.checkToken("x", token), waiter.lock]).toEqual([true, undefined]);
    expect(closes.map(({ outcome }) => outcome)).toEqual([undefined, undefined]);
    finish.open();
    expect(await Promise.all([scope, ...closes].map(({ kind }) => kind))).toEqual(["lost", "ok", "ok"]);
    await waiter.granted;
  });

  test("closing waits for a body only up to its time limit", async (scene, sdk) => {
    const { client, scope, finish, waiter } = await inScope(scene, sdk);
    await client.send("close", { timeoutMs: 200 }).result;
    await waiter.granted;
    finish.open();
    expect(await scope.kind).toBe("lost");
  });

  test("closing keeps a job's item from passing on while it is being consumed", async (scene, sdk) => {
    const [client, other] = [await sdk.connect(), await scene.client()];
    const [entered, finish] = [gate(), gate()];
    const job = await client.job("j", { stubborn: true, consume: () => entered.open() ?? finish });
    const { runId } = await job.do("trigger", { items: [1] });
    await entered;
    const taken = [];
    const closed = client.send("close", { timeoutMs: FOR_EVER });
    await job.event("aborted");
    await renewal(other, "tenure:job:j");
    const successor = await other.job("j", { consume: (item) => taken.push(item) });
    await renewal(other, "tenure:job:j");
    expect([taken, closed.outcome]).toEqual([[], undefined]);
    finish.open();
    await closed.result;
    expect((await successor.wait(runId)).state).toBe("succeeded");
  });

  test("a body can close its own client", async (scene, sdk) => {
    const { scope, finish, waiter } = await inScope(scene, sdk);
    finish.open(closing("close"));
    expect(await scope.kind).toBe("lost");
    await waiter.granted;
  });

  test("consume can close its own job, and its item counts as done", async (scene, sdk) => {
    const [client, other] = [await sdk.connect(), await scene.client()];
    const job = await client.job("j", { consume: () => closing("closeJob") });
    const { runId } = await job.do("trigger", { items: [1, 2, 3] });
    const view = await other.job("j");
    await eventually(async () => expect(await view.runs()).toMatchObject([{ done: 1 }]));
    await job.do("closeJob");
    const rest = [];
    await (await other.job("j", { consume: (item) => rest.push(item) })).wait(runId);
    expect(rest).toEqual([2, 3]);
  });
});
