import { expect, test } from "vitest";
import { Stage, TTL } from "./stepped-coordinator.mjs";

const REQUEST = { id: 1, name: "x", noWait: false };
const GRANTED = { type: "granted", id: 1, token: 7 };

async function leaseWith(stage, event, namespace) {
  const session = stage.lease([REQUEST], { namespace });
  await stage.answer([{ type: "opened" }, event]);
  return session;
}

/** How often each namespace is swept in that time. */
async function sweepsByNamespace(stage, ms) {
  const counts = {};
  const count = await stage.sweepsIn(ms);
  for (const { namespace } of stage.batches.slice(stage.batches.length - count))
    counts[namespace] = (counts[namespace] ?? 0) + 1;
  return counts;
}

test("a sweep comes on a hint, and when Redis says that one is due", async () => {
  const stage = new Stage();
  const session = await stage.openedLease();
  stage.hint();
  expect(await stage.sweepsIn(0)).toBe(1);
  session.keepAlive(1);
  await stage.answer([], { nextSweepMs: 30 });
  expect([await stage.sweepsIn(29), await stage.sweepsIn(1)]).toEqual([0, 1]);
});

test("each namespace with a waiter is swept every 250 ms, in case a hint is lost", async () => {
  const stage = new Stage();
  for (const namespace of ["a", "b"]) await leaseWith(stage, { type: "queued", id: 1, position: 1 }, namespace);
  expect(await sweepsByNamespace(stage, 1_000)).toEqual({ a: 4, b: 4 });
});

test("a lease with no request costs only the renewal of the view, which any batch can carry", async () => {
  const stage = new Stage();
  const session = await stage.openedLease();
  expect([await stage.sweepsIn(TTL / 5 - 1), await stage.sweepsIn(1)]).toEqual([0, 1]);
  for (let number = 1; number < 5; number++) {
    expect(await stage.sweepsIn(TTL / 5 - 1)).toBe(0);
    session.keepAlive(number);
    await stage.answer([{ type: "renewed", number }]);
    expect(stage.batches.at(-1).sweep).toBe(true);
  }
});

test("of the namespaces with holders, one on each server is swept every 250 ms, and a loss there sweeps them all", async () => {
  const stage = new Stage();
  stage.servers = { c: "second", d: "second" };
  const sessions = [];
  for (const namespace of ["a", "b", "c", "d"]) sessions.push(await leaseWith(stage, GRANTED, namespace));
  expect(await sweepsByNamespace(stage, 500)).toEqual({ a: 2, c: 2 });
  sessions[0].release(1);
  await stage.answer([{ type: "released", count: 1 }]);
  expect(await sweepsByNamespace(stage, 500)).toEqual({ b: 2, c: 2 });

  stage.state.epoch++;
  await stage.clock.advance(250);
  expect(sessions.map(({ ending }) => ending)).toEqual(Array(4).fill("RECOVERING"));
});

test("a holder whose stream ends with no command is asked about within 250 ms, since a recovery would wait for it", async () => {
  const stage = new Stage();
  const session = await leaseWith(stage, GRANTED);
  session.end();
  await stage.clock.advance(250);
  expect(stage.batches.at(-1).unsettled).toMatchObject([{ leaseId: session.leaseId }]);
});

test("a batch counts as steady only between sweeps, and its reply moves the mark", async () => {
  const stage = new Stage();
  const steady = ["fingerprint", 0, 500];
  stage.state.steady = steady;
  const session = await stage.openedLease();
  session.acquire(REQUEST);
  await stage.answer([GRANTED], { phase: "steady", lastToken: 70 });
  expect([stage.batches.at(-1).steady, session.frames.at(-1).granted[0].token]).toEqual([steady, 7]);
  stage.state.phase = "serving";
  await stage.clock.advance(250);
  expect(stage.batches.at(-1)).toMatchObject({ sweep: true, steady: undefined, markCounter: 70, lastToken: 70 });
});
