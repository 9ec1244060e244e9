import { hostname } from "node:os";
import { expect } from "vitest";
import { makeAuthority } from "../support/certificates.mjs";
import { fileWith, servePrivately } from "../support/private-server.mjs";
import { enqueue, eventually, failureOf } from "../support/scene.mjs";
import { conformance, gate } from "./suite.mjs";

const TTL = 6_000;

conformance({ ttlMs: TTL, atOnce: 6 }, (test) => {
  test("two tasks on one client exclude each other, in order and with rising tokens", async (scene, sdk) => {
    const client = await sdk.connect({ label: "étiquette" });
    const name = "'\"{a}*\0\n🙂";
    const first = await client.acquire(name);
    const waiters = [await client.enqueue(name), await client.enqueue(name)];
    expect(await Promise.all(waiters.map((waiter) => waiter.event("queued")))).toMatchObject([
      { position: 1 },
      { position: 2 },
    ]);
    expect((await (await scene.client()).inspect(name)).holders).toMatchObject([
      { token: first.token, host: hostname(), pid: sdk.driver.process.pid, label: "étiquette" },
    ]);
    await first.release();
    const second = await waiters[0].granted;
    await first.release();
    expect([await first.held(), await second.held(), waiters[1].outcome]).toEqual([false, true, undefined]);
    await second.release();
    expect([second.token > first.token, (await waiters[1].granted).token > second.token]).toEqual([true, true]);
    expect(first.command.events).toEqual([]);
  });

  test("busy, timed out, mismatched, invalid and closed are distinct, and no body runs without its lock", async (scene, sdk) => {
    const [client, rival] = [await sdk.connect(), await scene.client()];
    await rival.acquire("a");
    let ran = false;
    const scope = (options) => client.send("scope", { names: ["a"], ...options }, { body: () => (ran = true) }).kind;
    expect([await scope({ waitMs: 0 }), await scope({ waitMs: 50 }), await scope({ limit: 2 }), ran]).toEqual([
      "busy",
      "timeout",
      "mismatch",
      false,
    ]);
    expect(await client.tryAcquire("a")).toBeNull();
    const mine = await client.tryAcquire("mine");
    const invalid = [
      [""],
      ["é".repeat(257)],
      ["x".repeat(3_000_000)],
      [[]],
      ["b", { limit: 2, weight: 3 }],
      ["b", { value: "v".repeat(3_000_000) }],
    ];
    expect(await Promise.all(invalid.map((args) => client.request(...args).kind))).toEqual(
      invalid.map(() => "invalid"),
    );
    expect(await mine.held()).toBe(true);

    const waiter = await client.enqueue("a");
    await client.close();
    await mine.lost();
    expect([await waiter.kind, await client.request("b").kind, await client.send("close").kind]).toEqual([
      "closed",
      "closed",
      "ok",
    ]);
    expect(await rival.tryAcquire("mine")).not.toBeNull();
  });

  test("connect fails when nobody answers or the settings are wrong, and takes any address that works", async (scene, sdk) => {
    const dead = await scene.relay();
    dead.refuse();
    expect(await failureOf(sdk.connect({ via: dead }))).toMatchObject({
      kind: "unavailable",
      message: expect.stringContaining(dead.address),
    });
    for (const options of [{ ttlMs: 1 }, { ttlMs: 10 * TTL }, { namespace: "a{b}" }, { address: "redis://host" }]) {
      expect((await failureOf(sdk.connect(options))).kind).toBe("invalid");
    }
    for (const address of ["redis://:hunter2,x@host", "localhost:6379,password=hunter2"]) {
      expect((await failureOf(sdk.connect({ address }))).message).not.toContain("hunter2");
    }
    for (const via of [
      [dead, scene.coordinator],
      [scene.coordinator, dead],
    ]) {
      const client = await sdk.connect({ via });
      await (await client.acquire("a")).release();
      expect((await client.send("inspect", { name: "a" }).result).tokens).toEqual([]);
    }
  });

  test("a burst of bulky requests is granted or refused one by one, and costs no other lock", async (scene, sdk) => {
    const relay = await scene.relay();
    const client = await sdk.connect({ via: relay, dropGraceMs: TTL });
    const mine = await client.acquire("mine");
    const names = (request) => Array.from({ length: 64 }, (_, name) => `${request}/${name}/`.padEnd(512, "x"));
    // They gather while the stream is down, so that the resume has them all at once.
    relay.refuse();
    relay.reset();
    await client.connection.event("disconnected");
    const requests = Array.from({ length: 80 }, (_, request) => client.request(names(request)));
    await client.send("cancel", { of: 0 }).result;
    relay.heal();
    const kinds = await Promise.all(requests.map(({ kind }) => kind));
    expect([new Set(kinds), await mine.held()]).toEqual([new Set(["ok", "limit"]), true]);
  });

  test("a scope returns its body's result or error, and releases either way", async (scene, sdk) => {
    const [client, rival] = [await sdk.connect(), await scene.client()];
    const scope = (body) => client.send("scope", { names: ["a"] }, { body }).result;
    expect(await scope(({ token }) => rival.checkToken("a", BigInt(token)))).toEqual({ result: true });
    expect(await failureOf(scope(() => Promise.reject(new Error("mine"))))).toMatchObject({
      kind: "user",
      message: expect.stringContaining("mine"),
    });
    expect(await rival.tryAcquire("a")).not.toBeNull();
  });

  test("a scope whose lock is lost tells its body, and raises the loss", async (scene, sdk) => {
    const [client, operator] = [await sdk.connect(), await scene.client()];
    const scope = client.send(
      "scope",
      { names: ["a"] },
      {
        body: () =>
          operator
            .revoke("a")
            .then(() => scope.event("aborted"))
            .then(() => "late"),
      },
    );
    expect(await scope.kind).toBe("lost");
    expect(await operator.tryAcquire("a")).not.toBeNull();
  });

  test("shared locks, semaphores and several names work, and survive a cut", async (scene, sdk) => {
    const relay = await scene.relay();
    const [client, rival] = [await sdk.connect({ via: relay }), await scene.client()];
    const locks = [
      await client.acquire("r", { shared: true }),
      await client.acquire("s", { limit: 3, weight: 2 }),
      await client.acquire(["m", "n"], { value: "v" }),
    ];
    const writer = await client.enqueue("r");
    relay.reset();
    await client.connection.event("disconnected");
    await client.acquire("resumed");
    expect([await rival.tryAcquire("s", { limit: 3, weight: 2 }), await rival.tryAcquire("n")]).toEqual([null, null]);
    expect(await rival.inspect("r")).toMatchObject({ holders: [{ weight: 1 }], queue: [{ weight: 0 }] });
    expect((await rival.inspect("m")).holders).toMatchObject([{ value: "v" }]);
    await rival.acquire("s", { limit: 3 });
    for (const lock of locks) await lock.release();
    await Promise.all([writer.granted, rival.acquire(["n", "m"])]);
  });

  test("a maximum hold tells the holder, who keeps the lock from others until it lets go", async (scene, sdk) => {
    const [client, rival] = [await sdk.connect(), await scene.client()];
    const [lock, other] = [await client.acquire("a", { maxHoldMs: 300 }), await client.acquire("other")];
    await lock.lost();
    expect([await lock.held(), await other.held(), await rival.tryAcquire("a")]).toEqual([false, true, null]);
    await lock.release();
    expect(await rival.tryAcquire("a")).not.toBeNull();
  });

  test("a holder that hangs past its maximum hold is told before the next grant", async (scene, sdk) => {
    const lock = await (await sdk.connect({ ttlMs: 2_000 })).acquire("a", { maxHoldMs: 300 });
    const next = await (await scene.client()).acquire("a");
    const grantedAt = Date.now();
    expect(await lock.lost()).toBeLessThanOrEqual(grantedAt);
    expect(next.token).toBeGreaterThan(lock.token);
  });

  test("1,000 acquires cancelled around the moment of grant leave no lock and no waiter", async (scene, sdk) => {
    const [client, rival] = [await sdk.connect(), await scene.client()];
    async function race(_, lane) {
      for (let round = 0; round < 100; round++) {
        const blocker = await rival.acquire(`race/${lane}`);
        const request = round % 2 ? await client.enqueue(`race/${lane}`) : client.request(`race/${lane}`);
        const released = blocker.release();
        if (round % 3 === 0) await released;
        await request.cancel();
        const kind = await request.kind;
        if (kind === "ok") await (await request.granted).release();
        else expect(kind).toBe("cancelled");
      }
    }
    // The lease stays alive throughout, so only releases can clean up.
    await client.acquire("anchor");
    await Promise.all(Array.from({ length: 10 }, race));
    await eventually(async () =>
      expect(await client.send("locks", { prefix: "" }).result).toEqual({ names: ["anchor"] }),
    );
  });

  test("an operator's calls list, inspect, check and revoke", async (scene, sdk) => {
    const [client, holder] = [await sdk.connect(), await scene.client()];
    const names = Array.from({ length: 600 }, (_, index) => `p/${index}`).sort();
    await Promise.all(names.map((name) => holder.acquire(name)));
    const lock = await holder.acquire("a");
    await enqueue(holder, "a");
    const ask = (op, fields) => client.send(op, { name: "a", ...fields }).result;
    expect((await ask("locks", { prefix: "p/" })).names.sort()).toEqual(names);
    expect(await ask("inspect")).toEqual({ tokens: [`${lock.token}`], waiters: 1 });
    expect([await ask("checkToken", { token: `${lock.token}` }), await ask("checkToken", { token: "1" })]).toEqual([
      { current: true },
      { current: false },
    ]);
    expect([await ask("revoke", { token: "1" }), await ask("revoke")]).toEqual([
      { tokens: [] },
      { tokens: [`${lock.token}`] },
    ]);
  });

  test("TLS, client certificates and API keys work, and denied and over a limit are distinct", async (scene, sdk) => {
    const [authority, key] = [await makeAuthority("ours"), "hunter2-0123456789-lock"];
    const [own, mine] = [await authority.issue(), await authority.issue()];
    const tls = ["--tls-cert", own.certFile, "--tls-key", own.keyFile, "--tls-client-ca", authority.certFile];
    const keys = fileWith(`${key} * lock\n${key}2 * read\n`);
    const via = scene.own(await servePrivately([...tls, "--api-keys-file", keys, "--limit", "requests-per-lease=1"]));
    const good = { via, apiKey: key, caFile: authority.certFile, certFile: mine.certFile, keyFile: mine.keyFile };

    const client = await sdk.connect(good);
    await client.acquire("a");
    expect([await client.request("b").kind, await client.send("revoke", { name: "a" }).kind]).toEqual([
      "limit",
      "denied",
    ]);
    const reader = await sdk.connect({ ...good, apiKey: `${key}2` });
    expect([await reader.send("locks", { prefix: "" }).result, await reader.request("b").kind]).toEqual([
      { names: ["a"] },
      "denied",
    ]);
    const changes = [
      { apiKey: `${key}3` },
      { apiKey: undefined },
      { certFile: undefined, keyFile: undefined },
      { caFile: (await makeAuthority("theirs")).certFile },
      { caFile: `${keys}.missing` },
    ];
    const errors = await Promise.all(changes.map((change) => failureOf(sdk.connect({ ...good, ...change }))));
    expect(errors.map(({ kind }) => kind)).toEqual(["denied", "denied", "unavailable", "unavailable", "invalid"]);
    expect(errors.map(({ message }) => message).join()).not.toContain("hunter2");
  });

  test("a timeout names this client as the holder only while it is", async (scene, sdk) => {
    const [client, rival] = [await sdk.connect(), await scene.client()];
    const blamesItself = async (name) => {
      const request = client.request(name, { waitMs: 1 });
      expect(await request.kind).toBe("timeout");
      return request.outcome.error.message.includes("same client");
    };
    await rival.acquire("theirs");
    expect(await blamesItself("theirs")).toBe(false);
    const lock = await client.acquire(["m", "n"]);
    expect(await blamesItself("n")).toBe(true);
    await lock.release();
    await rival.acquire("n");
    expect(await blamesItself("n")).toBe(false);
  });

  test("a process takes its settings from variables, ignores a proxy's, and exits once it holds nothing", async (scene, sdk) => {
    const proxy = await scene.relay();
    proxy.refuse();
    const proxies = Object.fromEntries(
      ["http_proxy", "https_proxy", "HTTPS_PROXY", "grpc_proxy"].map((name) => [name, `http://${proxy.address}`]),
    );
    const { driver } = sdk.start({ ...scene.environment, ...proxies, no_proxy: "", NO_PROXY: "" });
    const client = await driver.connect({});
    const entered = gate();
    const body = () =>
      scene
        .client()
        .then((rival) => rival.tryAcquire("a"))
        .then(entered.open)
        .then(() => Promise.reject(new Error("mine")));
    expect(await client.send("scope", { names: ["a"] }, { body }).kind).toBe("user");
    expect(await entered).toBeNull();
    driver.process.child.stdin.end();
    expect(await driver.process.exited).toMatchObject({ code: 0, stderr: "" });
  });
});
