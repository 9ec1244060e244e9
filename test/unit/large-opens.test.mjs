import { expect, test } from "vitest";
import { Stage } from "./stepped-coordinator.mjs";

const grants = (count) => Array.from({ length: count }, (_, id) => ({ id: id + 1, name: `${id}`, token: 1 }));

async function servingStage() {
  const stage = new Stage();
  await stage.openedLease();
  return stage;
}

function resume(stage, sizes) {
  for (const size of sizes) stage.lease(grants(size), { stream: 2 });
}

/** Answers batch after batch, and returns the sizes of the opens in each. */
async function answerAll(stage) {
  const batches = [];
  for (let commands = await stage.commands(); commands.length > 0; commands = await stage.commands()) {
    batches.push(commands.map(({ requests }) => requests.length));
    await stage.answer([]);
  }
  return batches;
}

test("a crowd of large resumes takes no more round trips than one of slightly smaller ones", async () => {
  const roundTrips = async (size) => {
    const stage = await servingStage();
    resume(stage, Array(100).fill(size));
    const batches = await answerAll(stage);
    expect(batches.flat()).toHaveLength(100);
    return batches.length;
  };
  expect([await roundTrips(128), await roundTrips(129)]).toEqual([13, 7]);
});

test("large resumes share a batch in their order, and a very large one has it to itself", async () => {
  const stage = await servingStage();
  resume(stage, [1_000, 1_001, 1_002, 5_000, 200, 201]);
  expect(await answerAll(stage)).toEqual([[1_000, 1_001], [1_002], [5_000], [200, 201]]);
});

test("those whose turns came during a stall of Redis do not all go in the next batch", async () => {
  const stage = await servingStage();
  resume(stage, [2_000, 2_001, 2_002, 1_000, 1_001]);
  await stage.clock.advance(2_000);
  expect(await answerAll(stage)).toEqual([[2_000], [2_001], [2_002], [1_000, 1_001]]);
});

test("a small resume does not wait for the large ones before it", async () => {
  const stage = await servingStage();
  resume(stage, [2_000, 2_001, 2_002, 1]);
  expect((await answerAll(stage))[0]).toContain(1);
});
