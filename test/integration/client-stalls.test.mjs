// Work that blocks the event loop for longer than the grace, but not the TTL.
import { expect } from "vitest";
import { enqueue, sceneTests } from "../support/scene.mjs";

const GRACE = 1_500;
const test = sceneTests({ ttlMs: 9_000, atOnce: 3 });

test("a holder that computes and polls held never sees it after the next grant, and its scope reports the loss", async (scene) => {
  const main = async (client) => {
    const scope = client.withLock("x", (lock) => {
      console.log("computing");
      let heldAt;
      for (let now = Date.now(); lock.held; now = Date.now()) {
        heldAt = now;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      }
      console.log(`last held at ${heldAt}`);
    });
    await scope.catch(({ name }) => console.log(name));
  };
  const relay = await scene.relay();
  const worker = scene.worker(main, { via: relay, dropGraceMs: GRACE });
  await worker.waitFor(/computing/);
  relay.close();
  await (await scene.client()).acquire("x");
  const grantedAt = Date.now();
  expect(Number((await worker.waitFor(/last held at (\d+)\nLockLostError/))[1])).toBeLessThan(grantedAt);
});

for (const renewInThread of [false, true]) {
  test(`bodies and items that block and never ask lose nothing (renewInThread: ${renewInThread})`, async (scene) => {
    const main = async (client, ms) => {
      const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
      const bystander = await client.acquire("bystander");
      // Granted in one frame, so the second body starts straight after the first has blocked.
      const results = await Promise.all(["a", "b"].map((name) => client.withLock(name, () => block() && name)));
      const seen = [];
      const job = await client.job("j", { consume: (item) => seen.push(item) && block() });
      const { state } = await job.wait((await job.trigger({ items: [1, 2] })).id);
      await job.close();
      console.log(JSON.stringify([results, state, seen, bystander.held]));
      await client.close();
    };
    const worker = scene.worker(main, { input: GRACE, dropGraceMs: GRACE, renewInThread });
    expect(await worker.exited).toMatchObject({ code: 0, stdout: '[["a","b"],"succeeded",[1,2],true]\n' });
  });
}

test("a holder that asks in doubt is told no, and the lock passes on only when its body has ended", async (scene) => {
  const main = (client, ms) =>
    client
      .withLock("x", async (lock) => {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
        const facts = [lock.held, lock.remainingMs];
        await client.withLock("a round trip", () => {});
        console.log(`${facts} ${await client.checkToken("x", lock.token)}`);
      })
      .catch(({ name }) => console.log(name));
  const { stdout } = await scene.worker(main, { input: GRACE, dropGraceMs: GRACE }).exited;
  expect(stdout).toBe("false,0 true\nLockLostError\n");
});

test("a body that releases by hand after a break in its stall still ends in a loss", async (scene) => {
  const main = (client) =>
    client
      .withLock("x", (lock) => {
        console.log("holding");
        require("node:fs").readSync(0, Buffer.alloc(1));
        return lock.release();
      })
      .then(
        () => console.log("resolved"),
        ({ name }) => console.log(name),
      );
  const relay = await scene.relay();
  const worker = scene.worker(main, { via: relay, dropGraceMs: GRACE });
  await worker.waitFor(/holding/);
  relay.reset();
  await (await scene.client()).acquire("x");
  worker.child.stdin.end("\n");
  expect((await worker.exited).stdout).toBe("holding\nLockLostError\n");
});

test("with a renewal thread too, held is false after a break while the whole process was stopped", async (scene) => {
  const main = async (client) => {
    const lock = await client.acquire("x");
    console.log("holding");
    require("node:fs").readSync(0, Buffer.alloc(1));
    console.log(`held ${lock.held}`);
  };
  const relay = await scene.relay();
  const worker = scene.worker(main, { via: relay, dropGraceMs: GRACE, renewInThread: true });
  await worker.waitFor(/holding/);
  const waiter = await enqueue(await scene.client(), "x");
  worker.signal("SIGSTOP");
  relay.reset();
  await waiter.granted;
  await new Promise((resolve) => worker.child.stdin.end("\n", resolve));
  worker.signal("SIGCONT");
  expect((await worker.waitFor(/held \w+\n/))[0]).toBe("held false\n");
});

for (const renewInThread of [false, true]) {
  test(`closing waits for an await using scope, and not for a bare lock (renewInThread: ${renewInThread})`, async (scene) => {
    const [client, rival] = [await scene.client({ renewInThread }), await scene.client()];
    const bare = await client.acquire("bare");
    let closed;
    const scope = async () => {
      await using lock = await client.acquire("scoped");
      closed = client.close({ timeoutMs: 600_000 });
      await rival.acquire("bare");
      expect([bare.held, lock.held, lock.remainingMs > 0]).toEqual([false, false, true]);
      expect(await rival.tryAcquire("scoped")).toBeNull();
    };
    await expect(scope()).rejects.toThrow('lock "scoped" was lost: the client was closed');
    await closed;
    expect(await rival.tryAcquire("scoped")).not.toBeNull();
  });
}

test("a generator is refused as a body, since its code would run after the release", async (scene) => {
  const client = await scene.client();
  await expect(client.withLock("x", async function* () {})).rejects.toThrow("returned a generator");
});
