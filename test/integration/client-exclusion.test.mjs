import { once } from "node:events";
import { createServer } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect } from "vitest";
import { enqueue, eventually, failureOf, sceneTests, sdk, TTL } from "../support/scene.mjs";

// These compute more than they wait.
const test = sceneTests({ atOnce: 1 });

async function serveHttp(scene, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  scene.own({ stop: () => server.close().closeAllConnections() });
  return `http://127.0.0.1:${server.address().port}`;
}

describe("exclusion", () => {
  /** 4 processes of 5 workers, each with 5 tasks. All 20 workers start together. */
  async function count(scene, locked) {
    let counter = 0;
    const ready = [];
    const url = await serveHttp(scene, (request, response) => {
      const [, action, value] = request.url.split("/");
      if (action === "write") counter = Number(value);
      if (action !== "start") response.end(String(counter));
      else if (ready.push(response) === 20) for (const each of ready) each.end();
    });
    const main = (client, { url, locked }) => {
      const { text } = require("node:stream/consumers");
      const get = (path) => new Promise((resolve) => require("node:http").get(`${url}/${path}`, resolve)).then(text);
      const addOne = async () => get(`write/${Number(await get("read")) + 1}`);
      const work = async () => {
        await get("start");
        for (let task = 0; task < 5; task++) await (locked ? client.withLock("counter", addOne) : addOne());
      };
      return Promise.all(Array.from({ length: 5 }, work));
    };
    const workers = Array.from({ length: 4 }, () => scene.worker(main, { input: { url, locked } }));
    for (const worker of workers) expect(await worker.exited).toMatchObject({ code: 0, stderr: "" });
    return counter;
  }

  test("100 tasks on 20 workers count to 100 under the lock, and lose updates without it", async (scene) => {
    expect(await count(scene, true)).toBe(100);
    expect(await count(scene, false)).toBeLessThan(100);
  });

  test("two HTTP requests take turns, and a third times out without running", async (scene) => {
    const client = await scene.client();
    const events = [];
    const finish = new AbortController();
    const url = await serveHttp(scene, async ({ url: path }, response) => {
      const options = { waitMs: path === "/third" ? 100 : undefined, onQueued: () => events.push(`queue ${path}`) };
      const body = async () => {
        events.push(`start ${path}`);
        await (path === "/first" ? once(finish.signal, "abort") : nextTurn());
        events.push(`end ${path}`);
        return "done";
      };
      response.end(await client.withLock("account", options, body).catch((error) => error.name));
    });
    const get = async (path) => (await fetch(url + path)).text();
    const first = get("/first");
    await eventually(() => expect(events).toContain("start /first"));
    const second = get("/second");
    await eventually(() => expect(events).toContain("queue /second"));
    expect(await get("/third")).toBe("WaitTimeoutError");
    finish.abort();
    expect(await Promise.all([first, second])).toEqual(["done", "done"]);
    const work = events.filter((event) => !event.startsWith("queue"));
    expect(work).toEqual(["start /first", "end /first", "start /second", "end /second"]);
  });

  test("two tasks on one client exclude each other, and a second release frees nothing", async (scene) => {
    const client = await scene.client();
    const first = await client.acquire("x");
    expect(await client.tryAcquire("x")).toBeNull();
    expect(await failureOf(client.acquire("x", { waitMs: 0 }))).toBeInstanceOf(sdk.LockBusyError);
    const waiter = await enqueue(client, "x");
    await first.release();
    const second = await waiter.granted;
    await first.release();
    expect([first.held, first.signal.aborted, second.held]).toEqual([false, false, true]);
    expect(second.token).toBeGreaterThan(first.token);
    expect(await client.tryAcquire("x")).toBeNull();
  });

  test("any text is a name of its own", async (scene) => {
    const client = await scene.client();
    const names = [
      "a",
      "A",
      "a ",
      "{a}",
      "*",
      "a\0b",
      "\r\n",
      '"\\',
      "\u00e9",
      "e\u0301",
      "🔒".repeat(128),
      "__proto__",
    ];
    for (const name of names) expect((await client.tryAcquire(name)).name).toBe(name);
    const listed = [];
    for await (const { name } of client.locks()) listed.push(name);
    expect(listed.sort()).toEqual(names.sort());
  });
});

describe("cancelling", () => {
  test("1,000 cancels around the moment of grant leave no lock and no waiter", async (scene) => {
    const [a, b] = [await scene.client(), await scene.client()];
    // Keeps both leases open, so that their end cannot tidy up.
    await Promise.all([a.acquire("kept/a"), b.acquire("kept/b")]);
    const outcomes = new Set();
    const race = async (name, turns) => {
      const holder = await a.acquire(name);
      const controller = new AbortController();
      const waiter = await enqueue(b, name, { signal: controller.signal });
      const released = holder.release();
      if (turns === 9) await waiter.granted;
      if (turns === 8) await released;
      else for (let turn = 0; turn < turns ** 2; turn++) await nextTurn();
      controller.abort("cancelled");
      const outcome = await waiter.granted.then((lock) => (lock.held ? "granted" : "lost"), String);
      outcomes.add(outcome);
      await waiter.lock?.release();
    };
    for (let round = 0; round < 20; round++) {
      await Promise.all(Array.from({ length: 50 }, (_, index) => race(`race/${round}/${index}`, index % 10)));
    }
    expect([...outcomes].sort()).toEqual(["cancelled", "granted"]);
    await eventually(async () => expect((await a.locks({ prefix: "race/" }).next()).value).toBeUndefined());
  });

  test("a signal that has already aborted takes no lock", async (scene) => {
    const client = await scene.client();
    const signal = AbortSignal.abort("too late");
    expect(await failureOf(client.withLock("x", { signal }, () => expect.unreachable()))).toBe("too late");
    expect(await client.tryAcquire("x")).not.toBeNull();
  });

  test("close tells holders, ends waits, and is safe twice", async (scene) => {
    const [a, b] = [await scene.client({ dropGraceMs: TTL }), await scene.client()];
    const lock = await a.acquire("x");
    const waiter = await enqueue(a, "x");
    await Promise.all([a.close(), a.close()]);
    expect(lock.signal.reason).toBeInstanceOf(sdk.LockLostError);
    expect(await failureOf(waiter.granted)).toBeInstanceOf(sdk.ClientClosedError);
    expect(await failureOf(a.acquire("y"))).toBeInstanceOf(sdk.ClientClosedError);
    expect(await failureOf(a.locks().next())).toBeInstanceOf(sdk.ClientClosedError);
    expect(await b.tryAcquire("x")).not.toBeNull();
  });
});

describe("leaving a scope", () => {
  async function loseable(scene) {
    const relay = await scene.relay();
    const client = await scene.client({ via: relay, dropGraceMs: 0 });
    const lose = (lock) => {
      relay.reset();
      return once(lock.signal, "abort");
    };
    return { client, lose };
  }

  test("after a loss raises the loss with the body's result, unless the body threw", async (scene) => {
    const { client, lose } = await loseable(scene);
    const loss = await failureOf(client.withLock("x", (lock) => lose(lock).then(() => 42)));
    expect(loss).toBeInstanceOf(sdk.LockLostError);
    expect(loss.result).toBe(42);
    expect(await failureOf(client.withLock("x", (lock) => lose(lock).then(() => Promise.reject("mine"))))).toBe("mine");
  });

  test("by disposal raises a loss too, while release never does", async (scene) => {
    const { client, lose } = await loseable(scene);
    const lock = await client.acquire("x");
    await lose(lock);
    expect(await failureOf(lock[Symbol.asyncDispose]())).toBeInstanceOf(sdk.LockLostError);
    await lock.release();
  });

  test("while a keepalive is in flight is no loss; the body's error arrives and the process exits", async (scene) => {
    const worker = scene.worker(async (client) => {
      // After a rest the grant comes with a new stream's open, whose answer sets off a keepalive.
      await new Promise((resolve) => setTimeout(resolve, 600));
      let signal;
      const body = (lock) => {
        signal = lock.signal;
        throw new Error("from the body");
      };
      const error = await client.withLock("x", body).catch((error) => error);
      process.on("exit", () => console.log(error.message, signal.aborted));
    });
    expect(await worker.exited).toMatchObject({ code: 0, stdout: "from the body false\n", stderr: "" });
  });
});

describe("connecting", () => {
  test("fails, naming the address, when it refuses or stays silent, and skips it when there is another", async (scene) => {
    const [refusing, silent] = [await scene.relay(), await scene.relay()];
    refusing.refuse();
    silent.discard();
    for (const via of [refusing, silent]) {
      const error = await failureOf(scene.client({ via }));
      expect(error).toBeInstanceOf(sdk.UnavailableError);
      expect(error.message).toContain(via.address);
    }
    const client = await scene.client({ via: [refusing, scene.coordinator] });
    expect(await client.tryAcquire("x")).not.toBeNull();
  });

  test("an idle client lets its process exit, and works again after a rest", async (scene) => {
    expect(await scene.worker(() => {}).exited).toMatchObject({ code: 0 });
    const client = await scene.client();
    await scene.worker((client) => client.withLock("x", () => {})).exited;
    const rested = async () => expect(await scene.redis.call("KEYS", `*${scene.namespace}*`)).toHaveLength(2);
    await eventually(rested, { timeout: 30_000 });
    expect(await client.tryAcquire("x")).not.toBeNull();
  });

  test("a busy event loop is not taken for a silent coordinator", async (scene) => {
    const worker = scene.worker(async (client) => {
      await new Promise((resolve) => setTimeout(resolve, 600));
      const attempt = client.tryAcquire("x");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2_100);
      await (await attempt).release();
    });
    expect(await worker.exited).toMatchObject({ code: 0, stderr: "" });
  });

  test("bad input names its cause and harms no lock", async (scene) => {
    const client = await scene.client();
    const lock = await client.acquire("x");
    const { address } = scene.coordinator;
    const cases = [
      [() => client.acquire(""), /is empty/],
      [() => client.acquire("n".repeat(513)), /512 bytes/],
      [() => client.acquire("\ud800"), /surrogate/],
      [() => client.acquire(7), /string/],
      [() => client.acquire("y", { waitMs: "5s" }), /waitMs/],
      [() => client.acquire("y", 5_000), /options/],
      [() => client.tryAcquire("y", null), /options/],
      [() => client.acquire("y", { signal: new AbortController() }), /signal/],
      [() => client.acquire("y", { onQueued: true }), /onQueued/],
      [() => client.withLock("y", () => {}, { waitMs: 1 }), /last argument/],
      [() => client.withLock("y"), /function/],
      [() => client.locks("y").next(), /options/],
      [() => client.locks({ prefix: 7 }).next(), /prefix/],
      [() => scene.client({ ttlMs: 10 }), /from 500 ms/],
      [() => scene.client({ dropGraceMs: TTL + 1 }), /grace/],
      [() => scene.client({ label: 7 }), /label/],
      [() => scene.client({ label: "l".repeat(3e6) }), /label/],
      [() => scene.client({ namespace: "a b" }), /namespace/],
      [() => scene.client({ namespace: 7 }), /namespace/],
      [() => sdk.connect({ address: `redis://:secret@${address}` }), /^(?!.*secret).*host:port/],
      [() => sdk.connect(address), /options/],
    ];
    for (const [call, message] of cases) {
      const error = await failureOf(call());
      expect(error, String(call)).toBeInstanceOf(sdk.InvalidArgumentError);
      expect(error.message).toMatch(message);
    }
    expect(lock.held).toBe(true);
  });
});
