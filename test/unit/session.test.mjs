import { expect, test } from "vitest";
import { Stage, TTL } from "./stepped-coordinator.mjs";

const wait = (id, name = "x") => ({ id, name, noWait: false });
const grant = (id) => ({ ...wait(id), token: 7 });
const INTERVAL = TTL / 3;

test("one batch's answers reach the client in one frame, and nothing comes before opened", async () => {
  const stage = new Stage();
  const session = stage.lease([wait(1), wait(2, ""), wait(3)]);
  expect((await stage.commands())[0].requests.map(({ id }) => id)).toEqual([1, 3]);
  expect(session.frames).toEqual([]);
  await stage.answer([
    { type: "opened" },
    { type: "granted", id: 1, token: 7 },
    { type: "queued", id: 3, position: 1 },
  ]);
  expect(session.frames).toMatchObject([
    {
      opened: { ttlMs: TTL, graceMs: TTL / 3, keepAliveMs: INTERVAL },
      granted: [{ id: 1, token: 7 }],
      queued: [{ id: 3, position: 1 }],
      refused: [{ id: 2, refusal: { reason: "INVALID_ARGUMENT" } }],
    },
  ]);
});

test.for([
  ["just before a keepalive is overdue is a drop", INTERVAL * 1.1 + 20, [{ type: "drop" }]],
  ["once a keepalive is overdue is none, since the path may have gone dark first", INTERVAL * 1.1 + 30, []],
])("an end %s", async ([, afterMs, commands]) => {
  const stage = new Stage();
  const session = await stage.openedLease();
  await stage.clock.advance(afterMs);
  session.drop();
  expect([await stage.commands(), session.ending]).toEqual([commands, "STREAM_DROPPED"]);
});

test.for([
  ["in time is a drop", INTERVAL * 1.1 + 20, [{ type: "drop" }]],
  ["too late is none, however busy the coordinator was", INTERVAL * 1.1 + 30, []],
])("an end that is passed on late, and was read %s", async ([, readAfterMs, commands]) => {
  const stage = new Stage();
  const session = await stage.openedLease();
  await stage.clock.advance(readAfterMs);
  const seenAt = stage.clock.now();
  await stage.clock.advance(2_000);
  session.drop(seenAt);
  expect([await stage.commands(), session.ending]).toEqual([commands, "STREAM_DROPPED"]);
});

test("the end of a resume is a drop only once a keepalive has confirmed it", async () => {
  const stage = new Stage();
  const [unconfirmed, confirmed] = [await stage.openedLease([grant(1)]), await stage.openedLease([grant(1)])];
  unconfirmed.drop();
  expect(await stage.commands()).toEqual([]);
  confirmed.keepAlive(1);
  confirmed.drop();
  expect(await stage.commands()).toEqual([{ type: "keep_alive", number: 1 }, { type: "drop" }]);
});

test("a session lasts for 20 TTLs on keepalives, and ends one TTL after the last", async () => {
  const stage = new Stage();
  const session = await stage.openedLease();
  for (let number = 1; number <= 60; number++) {
    await stage.clock.advance(INTERVAL);
    session.keepAlive(number);
    await stage.answer([{ type: "renewed", number }]);
  }
  await stage.clock.advance(TTL);
  expect([session.ending, session.frames.at(-1).renewed]).toEqual([undefined, 60]);
  await stage.clock.advance(250);
  expect([session.ending, await stage.commands()]).toEqual(["LEASE_EXPIRED", []]);
});

test("an open that Redis does not answer within the TTL is an outage, and no expiry", async () => {
  const stage = new Stage();
  const session = stage.lease();
  await stage.clock.advance(TTL + 250);
  expect(session.ending).toBe("STORE_UNAVAILABLE");
});

test("a release is sent once, and an unknown id is answered without Redis", async () => {
  const stage = new Stage();
  const session = await stage.openedLease([wait(1)]);
  for (const id of [1, 1, 9]) session.release(id);
  expect([await stage.commands(), session.frames.at(-1).released]).toEqual([[{ type: "release", id: 1 }], [9]]);
  await stage.answer([{ type: "released", count: 1 }]);
  expect([session.frames.at(-1).released, session.requestCount]).toEqual([[1], 0]);
});

test("messages out of order are violations", async () => {
  const stage = new Stage();
  const session = stage.lease([wait(1)]);
  const violation = expect.objectContaining({ reason: "PROTOCOL_VIOLATION" });
  expect(() => session.keepAlive(1)).toThrow(violation);
  expect(() => session.acquire(wait(1))).toThrow(violation);
  expect(() => session.acquire(grant(2))).toThrow(violation);
  session.close();
  expect(() => session.acquire(wait(3))).toThrow(violation);
});

test("a holder's TTL is cut to the maximum, where a newcomer's is refused", async () => {
  const stage = new Stage();
  expect(() => stage.lease([], { ttlMs: 2 * TTL })).toThrow(expect.objectContaining({ reason: "INVALID_ARGUMENT" }));
  expect((await stage.openedLease([grant(1)], { ttlMs: 2 * TTL })).frames[0].opened.ttlMs).toBe(TTL);
});
