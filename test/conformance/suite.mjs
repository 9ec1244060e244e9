import { afterAll, beforeAll, describe } from "vitest";
import { sceneTests } from "../support/scene.mjs";
import { Driver } from "./driver.mjs";
import { chosenDrivers } from "./sdks.mjs";

/**
 * Defines the same tests for each driver. A test gets its scene and `sdk`, whose `connect` makes a client of the SDK in
 * the driver that the file's tests share. `sdk.start(env)` gives the same for a process of the test's own.
 */
export function conformance({ ttlMs, atOnce }, define) {
  const sceneTest = sceneTests({ ttlMs, atOnce });
  describe.each(chosenDrivers())("%s", (_name, command) => {
    let shared;
    beforeAll(async () => {
      shared = new Driver(command);
      // Once it has answered it has started, and cannot make the first test's lease late.
      await shared.send("cancel", { of: 0 }).result;
    });
    afterAll(() => shared.stop());

    const inScene = (scene, driver) => ({
      driver,
      start: (env) => inScene(scene, scene.own(new Driver(command, env))),
      async connect({ via = scene.coordinator, ...options } = {}) {
        const address = [via]
          .flat()
          .map((each) => each.address)
          .join();
        return scene.adopt(await driver.connect({ address, namespace: scene.namespace, ttlMs, ...options }));
      },
    });
    define((name, body) => sceneTest(name, (scene) => body(scene, inScene(scene, shared))));
  });
}

/** A promise to be resolved from outside. */
export function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}
