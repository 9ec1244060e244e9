import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { temporaryDirectory } from "../support/process.mjs";
import { sceneTests } from "../support/scene.mjs";
import { Driver } from "./driver.mjs";
import { chosenDrivers } from "./sdks.mjs";

const TTL = 6_000;
const ROUND = 40;
const test = sceneTests({ ttlMs: TTL });

test("workers in every language add to one counter under one lock, while coordinators are killed", async (scene) => {
  const coordinators = [await scene.startCoordinator(), await scene.startCoordinator()];
  const options = {
    address: coordinators.map(({ address }) => address).join(),
    namespace: scene.namespace,
    ttlMs: TTL,
  };
  const clients = [];
  for (const [, command] of chosenDrivers()) {
    const driver = scene.own(new Driver(command));
    for (const _worker of [0, 1]) clients.push(scene.adopt(await driver.connect(options)));
  }
  const file = join(temporaryDirectory(), "counter");
  writeFileSync(file, "");
  const tokens = () => readFileSync(file, "utf8").split("\n").filter(Boolean).map(BigInt);

  let [killing, expected] = [true, 0];
  const work = async (client) => {
    while (killing) {
      expected += ROUND;
      await client.send("count", { name: "counter", file, times: ROUND }).result;
    }
  };
  const working = Promise.all(clients.map(work));
  const kill = async () => {
    for (const victim of [0, 1, 0, 1, 0, 1]) {
      const goal = tokens().length + 100;
      await vi.waitFor(() => expect(tokens().length).toBeGreaterThan(goal), { timeout: 30_000 });
      await coordinators[victim].restart();
    }
    killing = false;
  };
  await Promise.all([working, kill()]);

  const all = tokens();
  expect(all).toHaveLength(expected);
  expect(all.filter((token, index) => index > 0 && token <= all[index - 1])).toEqual([]);
  expect(
    clients.filter(({ connection }) => connection.events.length === 0),
    "every worker must have lost a coordinator",
  ).toEqual([]);
});
