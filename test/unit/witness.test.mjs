// What a coordinator remembers and reports, on a stepped clock.
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { RedisClock } from "../../src/coordinator/recovery/redis-clock.ts";
import { Refusal } from "../../src/coordinator/refusal.ts";
import { Stage, TTL } from "./stepped-coordinator.mjs";

const wait = (id) => ({ id, name: `x/${id}`, noWait: false });
const grant = (id) => ({ ...wait(id), token: 7 });
const GRANTED = [{ type: "opened" }, { type: "granted", id: 1, token: 7 }];
const PAUSE = { cause: "Redis restarted", mostMs: TTL, coordinators: ["there"] };

async function holder(stage, proposal) {
  const session = stage.lease([wait(1)], proposal);
  await stage.answer(GRANTED);
  return session;
}

/** Has Redis begin another epoch, and resolves with the batch that has the report. */
async function recover(stage) {
  const from = stage.batches.length;
  Object.assign(stage.state, { epoch: stage.state.epoch + 1, phase: "asking", pause: PAUSE });
  stage.hint();
  await stage.clock.advance(0);
  return stage.batches.slice(from).find(({ report }) => report);
}

const idsIn = ({ report }) => report.leases.map(({ leaseId }) => leaseId);

test("a report has the holders, and neither waiters nor those that have let go", async () => {
  const stage = new Stage();
  const [holding, releasing] = [await holder(stage), await holder(stage)];
  await stage.openedLease([wait(1)]);
  releasing.release(1);
  await stage.fail(new Refusal("STORE_UNAVAILABLE", "away"));
  expect((await recover(stage)).report.leases).toMatchObject([{ leaseId: holding.leaseId, stream: 1, ttlMs: TTL }]);
});

test("a lease stays in the ledger through time and reports, until a normal reply settles it", async () => {
  const stage = new Stage();
  const session = await holder(stage);
  session.end();
  await stage.clock.advance(3 * TTL);
  expect([idsIn(await recover(stage)), idsIn(await recover(stage))]).toEqual([[session.leaseId], [session.leaseId]]);
  Object.assign(stage.state, { phase: "serving", pause: undefined });
  await stage.clock.advance(250);
  expect(stage.batches.at(-1).unsettled).toHaveLength(1);
  await stage.clock.advance(249);
  stage.state.settled = [0];
  await stage.clock.advance(250);
  stage.state.settled = [];
  expect(idsIn(await recover(stage))).toEqual([]);
});

test("a holder whose resume has not been sent is reported so that this resume answers for it, and is not ended", async () => {
  const stage = new Stage();
  const secret = randomBytes(16);
  (await holder(stage, { secret })).keepAlive(1);
  await stage.fail(new Refusal("STORE_UNAVAILABLE", "away"));
  const resumed = stage.lease([grant(1)], { secret, stream: 4 });
  expect((await recover(stage)).report.leases).toMatchObject([{ stream: 3 }]);
  expect([resumed.ending, await stage.commands()]).toEqual([undefined, []]);
  stage.state.phase = "rebuilding";
  await stage.clock.advance(50);
  expect(await stage.commands()).toMatchObject([{ type: "open" }]);
});

test("a view is valid for its time from the last normal reply, and replies in a recovery move neither it nor the mark", async () => {
  const stage = new Stage();
  await holder(stage);
  const first = await recover(stage);
  expect(first.report.view.validMs).toBeGreaterThan(TTL * 0.9);
  Object.assign(stage.state, { phase: "rebuilding", lastToken: 80 });
  await stage.clock.advance(TTL);
  expect(await recover(stage)).toMatchObject({
    markEpoch: 5,
    markCounter: 5,
    lastToken: 80,
    report: { view: { validMs: 0 } },
  });
});

test("a coordinator that has not been admitted has no valid view, and holds new streams back for a second", async () => {
  const stage = new Stage();
  Object.assign(stage.state, { phase: "joining", pause: { mostMs: TTL, coordinators: ["there"] } });
  stage.lease([wait(1)]);
  await stage.clock.advance(999);
  expect(await stage.commands()).toEqual([]);
  await stage.clock.advance(1);
  await stage.answer([{ type: "opened" }]);
  expect((await recover(stage)).report.view.validMs).toBe(0);
  expect(stage.logs[0]).toBe("warn: grants still wait");
});

test("a wait that was told of a pause hears of its end", async () => {
  const stage = new Stage();
  const session = await stage.openedLease();
  session.acquire(wait(1));
  await stage.answer([{ type: "queued", id: 1, position: 2 }], { phase: "rebuilding", pause: PAUSE });
  Object.assign(stage.state, { phase: "serving", pause: undefined });
  await stage.clock.advance(500);
  expect(session.frames.flatMap(({ queued }) => queued)).toEqual([
    { id: 1, position: 2, pause: PAUSE },
    { id: 1, position: 2 },
  ]);
});

test("a lone member invites a live coordinator, and one with company does not", async () => {
  const stage = new Stage();
  stage.peers = ["abc"];
  await stage.openedLease();
  await stage.clock.advance(TTL / 5);
  expect(stage.batches.at(-1).invite).toBe("abc");
  Object.assign(stage.standing, { version: 2, members: { "abc.2": "there" } });
  await stage.clock.advance(TTL / 5);
  expect(stage.batches.at(-1).invite).toBeUndefined();
});

test("a step of Redis's clock is told from a slow reply, and the old bound holds until Redis has heard", () => {
  const clock = new RedisClock();
  clock.read({ epoch: 5 }, 5_000, 0, 1);
  clock.read({ epoch: 5 }, 6_900, 100, 2_000);
  expect(clock.step).toBeUndefined();
  clock.read({ epoch: 5 }, 7_300, 2_100, 2_101);
  expect([clock.step.epoch, clock.step.past < 7_200, clock.boundAt(2_200) < 7_300]).toEqual([5, true, true]);
  clock.read({ epoch: 5, step: clock.step }, 7_400, 2_200, 2_201);
  expect([clock.step, clock.boundAt(2_200) > 7_400]).toEqual([undefined, true]);
});
