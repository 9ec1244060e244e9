// What a lease can meet while it is kept open for the next acquire.
import { expect } from "vitest";
import { eventually } from "../support/scene.mjs";
import { conformance } from "./suite.mjs";

const leasesOf = (scene) => scene.redis.call("ZCARD", `tenure:{${scene.namespace}}:expiries`);

async function idleClient(sdk, options) {
  const client = await sdk.connect(options);
  await (await client.acquire("x")).release();
  return client;
}

async function expectNoTrace(client) {
  const lock = await client.tryAcquire("x");
  expect(await lock.held()).toBe(true);
  await lock.release();
  expect([...client.connection.events, ...lock.command.events]).toEqual([]);
}

conformance({ ttlMs: 3_000, atOnce: 4 }, (test) => {
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    test(`an idle client takes no notice of a coordinator that ends by ${signal}`, async (scene, sdk) => {
      const coordinator = await scene.startCoordinator();
      const relay = await scene.relay(coordinator);
      const client = await idleClient(sdk, { via: relay });
      // A coordinator that joined only after the kill would wait for the dead one.
      await (await scene.client()).withLock("joined", () => {});
      relay.targetPort = scene.coordinator.port;
      coordinator.process.signal(signal);
      expect((await coordinator.process.exited).code).toBe(signal === "SIGTERM" ? 0 : null);
      await expectNoTrace(client);
    });
  }

  test("nor of a balancer that forgets its open stream", async (scene, sdk) => {
    const relay = await scene.relay();
    const client = await idleClient(sdk, { via: relay });
    relay.forget();
    await expectNoTrace(client);
  });

  test("nor of a connection that goes silent", async (scene, sdk) => {
    const relay = await scene.relay();
    const client = await idleClient(sdk, { via: relay });
    expect(relay.muteConnections(/^/)).toBeGreaterThan(0);
    await expectNoTrace(client);
  });

  test("nor of being frozen until its lease has expired", async (scene, sdk) => {
    const own = sdk.start();
    const client = await idleClient(own);
    own.driver.process.signal("SIGSTOP");
    await eventually(async () => expect(await leasesOf(scene)).toBe(0));
    own.driver.process.signal("SIGCONT");
    await expectNoTrace(client);
    own.driver.process.child.stdin.end();
    expect(await own.driver.process.exited).toMatchObject({ code: 0, stderr: "" });
  });

  test("a process exits although the path of its idle lease is dark", async (scene, sdk) => {
    const [own, relay] = [sdk.start(), await scene.relay()];
    await idleClient(own, { via: relay });
    relay.discard();
    own.driver.process.child.stdin.end();
    expect(await own.driver.process.exited).toMatchObject({ code: 0, stderr: "" });
  });
});
