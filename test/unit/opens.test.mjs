import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { Stage } from "./stepped-coordinator.mjs";

const grants = (count) => Array.from({ length: count }, (_, id) => ({ id: id + 1, name: `${id}`, token: 1 }));
const wait = (id) => ({ id, name: `wait/${id}`, noWait: false });

async function servingStage() {
  const stage = new Stage();
  await stage.openedLease();
  return stage;
}

function resume(stage, sizes, proposal) {
  return sizes.map((size) => stage.lease(grants(size), { stream: 2, ...proposal }));
}

/** Answers batch after batch, and returns what each had: the size of an open, or the type of any other command. */
async function answerAll(stage) {
  const batches = [];
  for (let commands = await stage.commands(); commands.length > 0; commands = await stage.commands()) {
    batches.push(commands.map(({ type, requests }) => requests?.length ?? type));
    await stage.answer([]);
  }
  return batches;
}

test.for([
  [2_000, 1, 4],
  [100, 128, 4],
  [100, 129, 2],
  [60, 1_024, 9],
])("%i resumes of %i locks each take %i round trips", async ([count, size, roundTrips]) => {
  const stage = await servingStage();
  resume(stage, Array(count).fill(size));
  const batches = await answerAll(stage);
  expect([batches.flat().length, batches.length]).toEqual([count, roundTrips]);
});

test("large resumes share a batch in their order, and a very large one has it to itself", async () => {
  const stage = await servingStage();
  resume(stage, [4_000, 4_001, 4_002, 9_000, 200, 201]);
  expect(await answerAll(stage)).toEqual([[4_000, 4_001], [4_002], [9_000], [200, 201]]);
});

test("those whose turns came during a stall of Redis do not all go in the next batch", async () => {
  const stage = await servingStage();
  resume(stage, [8_000, 8_001, 8_002, 1_000, 1_001]);
  await stage.clock.advance(2_000);
  expect(await answerAll(stage)).toEqual([[8_000], [8_001], [8_002], [1_000, 1_001]]);
});

test("a small resume waits neither for large ones nor for a flood of requests", async () => {
  const stage = await servingStage();
  const flooder = await stage.openedLease();
  for (let id = 1; id <= 1_000; id++) flooder.acquire(wait(id));
  resume(stage, [8_000, 8_001, 8_002, 1]);
  expect((await answerAll(stage))[0]).toContain(1);
});

test("a stream's commands never pass its open", async () => {
  const stage = await servingStage();
  const sessions = resume(stage, [...Array(40).fill(128), 8_000, 8_001]);
  for (const session of sessions) {
    session.acquire(wait(9_999));
    session.release(1);
  }
  await answerAll(stage);
  const sent = stage.batches.flatMap(({ commands }) => commands);
  for (const session of sessions) {
    const own = sent.filter(({ sender }) => sender === session).map(({ command }) => command.type);
    expect(own).toEqual(["open", "acquire", "release"]);
  }
});

test.for([
  ["small", 100, 50],
  ["large", 5_000, 2],
])("a %s resume that is tried again keeps its place, and is sent only once", async ([, size, crowd]) => {
  const stage = await servingStage();
  const secret = randomBytes(16);
  resume(stage, Array(crowd).fill(size));
  const [first] = resume(stage, [size + 1], { secret });
  first.acquire(wait(9_999));
  resume(stage, [size + 2]);
  const [second] = resume(stage, [size + 3], { secret, stream: 3 });

  expect([first.ending, second.ending]).toEqual(["STREAM_SUPERSEDED", undefined]);
  expect((await answerAll(stage)).flat().slice(crowd)).toEqual([size + 3, size + 2]);
});

test.for([
  ["is no later", 200, { stream: 2 }],
  ["is far larger", 1_000, { stream: 3 }],
  ["belongs in another queue", 128, { stream: 3 }],
])("an open that %s takes no place over", async ([, size, proposal]) => {
  const stage = await servingStage();
  const secret = randomBytes(16);
  const [first] = resume(stage, [201], { secret });
  resume(stage, [size], { secret, ...proposal });
  expect(first.ending).toBeUndefined();
  expect(new Set((await answerAll(stage)).flat())).toEqual(new Set([201, size]));
});

test("a close behind an open is not lost to a later open", async () => {
  const stage = await servingStage();
  const secret = randomBytes(16);
  resume(stage, [1], { secret })[0].close();
  resume(stage, [2], { secret, stream: 3 });
  expect((await answerAll(stage)).flat()).toEqual([1, 2, "close"]);
});

test.for(["sent", "failed"])("opens that were %s, replaced or given up leave the backlog empty", async (fate) => {
  const stage = await servingStage();
  const backlog = async () => (await stage.metrics.registry.getSingleMetric("tenure_backlog").get()).values[0].value;
  for (const size of [100, 5_000, 5_000]) {
    const secret = randomBytes(16);
    resume(stage, [size], { secret })[0].acquire(wait(9_999));
    resume(stage, [size], { secret, stream: 3 });
  }
  resume(stage, [5_000])[0].end();
  expect(await backlog()).toBe(101 + 3 * 5_001);
  if (fate === "failed") await stage.fail(new Error("no answer"));
  await answerAll(stage);
  expect(await backlog()).toBe(0);
});
