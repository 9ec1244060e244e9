import { once } from "node:events";
import { hostname } from "node:os";
import { expect } from "vitest";
import { Script, started } from "../../support/run.mjs";
import { enqueue, sceneTests } from "../../support/scene.mjs";

const test = sceneTests({ atOnce: 2, ttlMs: 4_000 });
const me = `${hostname()}:${process.pid}`;

test("an operator sees a stuck holder and revokes it by token, and an old token touches nobody", async (scene) => {
  const [a, b] = [await scene.client({ label: "stuck\u001b[2J" }), await scene.client({ label: "next" })];
  const stuck = await a.acquire("a");
  const waiters = [await enqueue(b, "a"), await enqueue(a, "a", { mode: "shared" })];
  const { stdout } = await scene.command("inspect", "a").exited;
  expect(stdout.split("\n").map((line) => line.split(/ {2,}/).filter((cell) => !/^\d+m?s$/.test(cell)))).toEqual([
    ['"a": 1 holding, 2 waiting'],
    ["STATE", "TOKEN", "CLIENT", "KIND", "AGE", "EXPIRES", "LABEL", "VALUE"],
    ["holds", `${stuck.token}`, me, "exclusive", "stuck\\u001b[2J"],
    ["waits #1", "-", me, "exclusive", "next"],
    ["waits #2", "-", me, "shared", "stuck\\u001b[2J"],
    [""],
  ]);

  const revoking = scene.command("revoke", "a", "--token", `${stuck.token}`, "--reason", "it hangs");
  await once(stuck.signal, "abort");
  expect([stuck.signal.reason.message, waiters[0].lock]).toEqual([
    'lock "a" was lost: an operator revoked it',
    undefined,
  ]);
  const next = await waiters[0].granted;
  expect(stuck.remainingMs).toBe(0);
  expect(await revoking.exited).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^told .* to let go\nthe grant has ended\n$/),
  });
  const logged = scene.coordinator.process.stderr.split("\n").filter((line) => line.includes(`${stuck.token}`));
  expect(logged.map(JSON.parse)).toMatchObject([
    { msg: "revoked", lock: "a", reason: "it hangs", by: expect.stringMatching(/^127/), holder: { pid: process.pid } },
  ]);

  expect(await scene.command("revoke", "a", "--token", `${stuck.token}`).exited).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/nothing was revoked/),
  });
  expect([next.held, await a.checkToken("a", next.token)]).toEqual([true, true]);
  await next.release();
  await waiters[1].granted;
});

test("revoking tells every holder on any coordinator, and each frees its share by letting go", async (scene) => {
  const clients = [await scene.client(), await scene.client({ via: await scene.startCoordinator() })];
  const readers = await Promise.all(clients.map((client) => client.acquire("a", { mode: "shared" })));
  const told = readers.map(({ signal }) => once(signal, "abort"));
  expect(await clients[0].revoke("a")).toMatchObject([{ revoked: true }, { revoked: true }]);
  await Promise.all(told);
  expect(await clients[0].checkToken("a", readers[0].token)).toBe(false);
  await readers[0].release();
  expect((await clients[0].inspect("a")).holderCount).toBe(1);
  await readers[1].release();
  expect(await clients[0].tryAcquire("a")).not.toBeNull();
});

test("a revoked holder that cannot be told keeps the lock until its own deadline", async (scene) => {
  const [relay, operator] = [await scene.relay(), await scene.client()];
  const lock = await (await scene.client({ via: relay, ttlMs: 1_500 })).acquire("a");
  // Its keepalives still arrive, and extend the lease.
  relay.discard("down");
  await operator.revoke("a");
  await operator.acquire("a");
  expect(lock.held).toBe(false);
  relay.reset();
});

test("revoking ends the command of a run, which exits 75", async (scene) => {
  const wrapper = scene.command("run", "a", "--", "sh", "-c", Script.polite);
  await started(wrapper);
  await (await scene.client()).revoke("a");
  expect(await wrapper.exited).toMatchObject({ code: 75, stderr: expect.stringMatching(/an operator revoked it/) });
});

test("check exits 0 only for a current token", async (scene) => {
  const client = await scene.client();
  const old = await client.withLock("a", ({ token }) => token);
  const { token } = await client.acquire("a");
  const check = (...args) => scene.command("check", ...args).exited;
  expect(await check("a", `${token}`, "--json")).toMatchObject({
    code: 0,
    stdout: `{"name":"a","token":"${token}","current":true}\n`,
  });
  expect(await check("a", `${old}`)).toMatchObject({ code: 1, stdout: "not current\n" });
  expect((await check("a", "")).code).toBe(64);
  const others = [
    ["A", token],
    ["a", token + 1n],
    ["a", 0n],
    ["a", -1n],
    ["a", 2n ** 62n],
  ];
  expect(await Promise.all(others.map((args) => client.checkToken(...args)))).toEqual(others.map(() => false));
});

test("watch prints the present state and each change, as lines or as JSON", async (scene) => {
  const lock = await (await scene.client()).acquire("p/\n1");
  const watches = [scene.command("watch", "--prefix", "p/"), scene.command("watch", "p/\n1", "--json")];
  await Promise.all(watches.map((watch) => watch.waitFor(/\n/)));
  await lock.release();
  await Promise.all(watches.map((watch) => watch.waitFor(/\n.*\n/)));
  expect(watches[0].stdout.replace(/^\S+Z {2}/gm, "")).toBe(
    `p/\\u000a1  held by ${me}, token ${lock.token}\np/\\u000a1  free\n`,
  );
  expect(watches[1].stdout.trim().split("\n").map(JSON.parse)).toMatchObject([
    { holders: [{ token: `${lock.token}` }] },
    { holders: [] },
  ]);
  await Promise.all(watches.map((watch) => watch.stop()));
});
