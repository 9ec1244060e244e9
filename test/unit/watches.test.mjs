import { expect, test } from "vitest";
import { News } from "../../src/coordinator/news.ts";
import { Watches } from "../../src/coordinator/watches/watches.ts";
import { SteppedClock } from "./stepped-coordinator.mjs";

const ROUND_TRIP_MS = 20;

/** Watches on a Redis that answers each call after a round trip, with a revision that rises at every call. */
function stage(limits = { watches: 20_000 }) {
  const clock = new SteppedClock();
  const seen = { calls: [], mostUnderWay: 0, synced: [], changes: 0 };
  const log = [];
  let underWay = 0;
  const call = async (_namespace, name, input) => {
    const at = { epoch: "1", revision: seen.calls.push(name), now: 1 + clock.now() };
    seen.mostUnderWay = Math.max(seen.mostUnderWay, ++underWay);
    await new Promise((resolve) => clock.after(ROUND_TRIP_MS, resolve));
    underWay--;
    if (name === "follow") return { changes: log.splice(0), more: false, now: at.now };
    return name === "startWatch" ? at : { cursor: "0", locks: [{ name: input.name, revision: at.revision }], at };
  };
  const watches = new Watches({ clock, limits, call, news: new News(clock) });
  const open = (target) => {
    const send = (locks, synced) => {
      if (synced) seen.synced.push(locks[0]);
      else seen.changes += locks.length;
    };
    const peer = { send, idle: async () => {}, end: () => {} };
    return watches.open("n", typeof target === "string" ? { name: target } : target, peer);
  };
  const count = (name) => seen.calls.filter((each) => each === name).length;
  return { clock, seen, log, open, count };
}

test("a crowd of new watches of one lock shares its calls", async () => {
  const { clock, seen, open, count } = stage();
  for (let index = 0; index < 2_000; index++) open("leader");
  await clock.advance(2 * ROUND_TRIP_MS);
  expect([seen.synced.length, count("startWatch"), count("snapshot")]).toEqual([2_000, 1, 1]);
});

test("a watch never shares a call that was sent before it asked", async () => {
  const { clock, seen, open } = stage();
  open("leader");
  await clock.advance(1.5 * ROUND_TRIP_MS);
  const sentBefore = seen.calls.length;
  const late = open("leader");
  await clock.advance(2 * ROUND_TRIP_MS);
  expect(late.from).toBeGreaterThan(sentBefore);
  expect(seen.synced[1].revision).toBeGreaterThan(late.from);
});

test("a crowd of new watches of different locks leaves the namespace's queue short", async () => {
  const { clock, seen, open } = stage();
  for (let index = 0; index < 200; index++) open(`${index}`);
  await clock.advance(50 * ROUND_TRIP_MS);
  expect([seen.synced.length, seen.mostUnderWay]).toEqual([200, 9]);
});

test("a watch that ends before its turn costs no call, and counts against the limit until then", async () => {
  const { clock, open, count } = stage({ watches: 20 });
  const watches = Array.from({ length: 20 }, (_, index) => open(`${index}`));
  for (const watch of watches.slice(10)) watch.end();
  expect(() => open("more")).toThrow(/watches/);
  await clock.advance(4 * ROUND_TRIP_MS);
  expect(count("startWatch")).toBe(10);
  for (let index = 0; index < 10; index++) open("more");
  expect(() => open("more")).toThrow(/watches/);
});

test("watches of one prefix do not share its pages, which would all be encoded at one moment", async () => {
  const { clock, seen, open, count } = stage();
  for (let index = 0; index < 100; index++) open({ prefix: "p/" });
  await clock.advance(2 * ROUND_TRIP_MS);
  expect([count("startWatch"), seen.synced.length]).toEqual([1, 8]);
  await clock.advance(12 * ROUND_TRIP_MS);
  expect(seen.synced).toHaveLength(100);
});

test("a burst of changes reaches a crowd of watches over many turns of the event loop", async () => {
  const { clock, seen, log, open } = stage();
  for (let index = 0; index < 40; index++) open({ prefix: "p/" });
  await clock.advance(10 * ROUND_TRIP_MS);
  log.push(...Array.from({ length: 500 }, (_, index) => ({ name: `p/${index}` })));
  const advanced = clock.advance(1_000);
  const totals = new Set();
  while (seen.changes < 40 * 500) totals.add(await new Promise(setImmediate).then(() => seen.changes));
  await advanced;
  expect([...totals]).toEqual(Array.from({ length: 21 }, (_, turn) => turn * 1_000));
});
