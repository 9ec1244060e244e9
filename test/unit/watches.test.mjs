import { expect, test } from "vitest";
import { News } from "../../src/coordinator/news.ts";
import { Watches } from "../../src/coordinator/watches/watches.ts";
import { SteppedClock } from "./stepped-coordinator.mjs";

const ROUND_TRIP_MS = 20;

/** Watches on a Redis that answers each call after a round trip, with a revision that rises at every call. */
function stage(limits = { watches: 20_000 }) {
  const clock = new SteppedClock();
  const seen = { calls: [], mostUnderWay: 0, synced: [] };
  let underWay = 0;
  const call = async (_namespace, name, input) => {
    const at = { epoch: "1", revision: seen.calls.push(name), now: 1 + clock.now() };
    seen.mostUnderWay = Math.max(seen.mostUnderWay, ++underWay);
    await new Promise((resolve) => clock.after(ROUND_TRIP_MS, resolve));
    underWay--;
    if (name === "follow") return { changes: [], more: false, now: at.now };
    return name === "startWatch" ? at : { cursor: "0", locks: [{ name: input.name, revision: at.revision }], at };
  };
  const watches = new Watches({ clock, limits, call, news: new News(clock) });
  const open = (name) => {
    const send = ([lock], synced) => synced && seen.synced.push(lock);
    return watches.open("n", { name }, { send, idle: async () => {}, end: () => {} });
  };
  const count = (name) => seen.calls.filter((each) => each === name).length;
  return { clock, seen, open, count };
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
