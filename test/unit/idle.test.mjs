// When idle workers and watches ask Redis, on a stepped clock.
import { expect, test } from "vitest";
import { Workers } from "../../src/coordinator/jobs/workers.ts";
import { DEFAULT_LIMITS } from "../../src/coordinator/limits.ts";
import { News } from "../../src/coordinator/news.ts";
import { Refusal } from "../../src/coordinator/refusal.ts";
import { Watches } from "../../src/coordinator/watches/watches.ts";
import { Stage, SteppedClock } from "./stepped-coordinator.mjs";

const HOUR = 3_600_000;

/** A `Caller` whose operations a test can replace. */
class Desk {
  limits = DEFAULT_LIMITS;
  clock = new SteppedClock();
  news = new News(this.clock);
  workers = new Workers(this);
  clockOffsetMs = 1e12;
  calls = [];
  changedJobs = [];
  changedLocks = [];
  /** What each worker's calls have ended with, but for empty answers. */
  outcomes = [];
  operations = {
    work: () => this.idleFor(HOUR),
    changedJobs: ({ after }) => ({ names: after && this.changedJobs.splice(0), at: {}, now: this.now }),
    startWatch: () => ({ epoch: "1", revision: 0, now: this.now }),
    snapshot: () => ({ cursor: "0", locks: [], at: { epoch: "1", revision: 0 } }),
    follow: () => ({ changes: this.changedLocks.splice(0), more: false, now: this.now }),
  };

  get now() {
    return this.clock.now() + this.clockOffsetMs;
  }

  idleFor(ms) {
    return { idle: { now: this.now, endsAt: this.now + ms } };
  }

  async call(_namespace, operation, input) {
    this.calls.push({ operation, ...input });
    return await this.operations[operation](input);
  }

  /** It calls again and again, until it has a claim or a refusal, or is cancelled. */
  worker(name, workerToken = 1n) {
    const call = { cancelled: false };
    const request = { name, workerToken, produces: true, batchSize: 1, leaving: false };
    const work = async () => {
      let outcome;
      while (!outcome && !call.cancelled) outcome = await this.workers.work("n", call, request).catch((error) => error);
      if (outcome) this.outcomes.push([workerToken, outcome.reason ?? outcome]);
    };
    void work();
    return call;
  }

  async callsIn(ms, operation) {
    this.calls = [];
    await this.clock.advance(ms);
    return this.calls.filter((call) => !operation || call.operation === operation);
  }

  /** Ends just after a look. */
  settle() {
    return this.clock.advance(5_000);
  }
}

test("idle jobs cost four looks a second, however many they are, and nothing once their workers have gone", async () => {
  const desk = new Desk();
  const calls = Array.from({ length: 60 }, (_, index) => desk.worker(`job ${index % 20}`, BigInt(index)));
  await desk.settle();
  expect((await desk.callsIn(10_000)).map(({ operation }) => operation)).toEqual(Array(40).fill("changedJobs"));
  for (const call of calls) call.cancelled = true;
  await desk.settle();
  expect(await desk.callsIn(10_000)).toEqual([]);
});

test("a change wakes one worker of that job: at its hint, or within 250 ms without", async () => {
  const desk = new Desk();
  for (const [index, name] of ["a", "a", "b"].entries()) desk.worker(name, BigInt(index));
  await desk.settle();
  await desk.clock.advance(50);
  desk.changedJobs.push("a");
  desk.news.take("n jobs");
  expect(await desk.callsIn(0, "work")).toMatchObject([{ name: "a" }]);
  desk.changedJobs.push("b");
  expect(await desk.callsIn(250, "work")).toMatchObject([{ name: "b" }]);
});

test("a worker asks at the time that Redis named, by Redis's clock", async () => {
  const desk = new Desk();
  const dueAt = desk.now + 20_010;
  desk.operations.work = () => (desk.now < dueAt ? desk.idleFor(dueAt - desk.now) : { claim: "due" });
  desk.worker("a");
  await desk.settle();
  desk.clockOffsetMs += 600;
  expect(await desk.callsIn(dueAt - desk.now - 1, "work")).toEqual([]);
  await desk.clock.advance(1);
  expect(desk.outcomes).toEqual([[1n, "due"]]);
});

test("an answer that a change has overtaken is not remembered", async () => {
  const desk = new Desk();
  desk.worker("a");
  await desk.settle();
  let answer;
  desk.operations.work = () => new Promise((resolve) => (answer = resolve));
  for (const _change of [1, 2]) {
    desk.changedJobs.push("a");
    await desk.clock.advance(250);
  }
  desk.operations.work = () => ({ claim: "new" });
  answer(desk.idleFor(HOUR));
  await desk.clock.advance(100);
  expect(desk.outcomes).toEqual([[1n, "new"]]);
});

test("while Redis names no time, the workers take turns to ask ten times a second", async () => {
  const desk = new Desk();
  desk.operations.work = () => ({});
  for (const token of [1n, 2n, 3n]) desk.worker("a", token);
  await desk.clock.advance(500);
  expect(await desk.callsIn(1_000, "work")).toHaveLength(10);
});

test("the turn passes on from a worker that is cancelled, is refused or finds work", async () => {
  const desk = new Desk();
  const [first] = [1n, 2n, 3n, 4n].map((token) => desk.worker("a", token));
  await desk.settle();
  first.cancelled = true;
  desk.operations.work = ({ workerToken }) =>
    workerToken === 2n ? Promise.reject(new Refusal("LOCK_LOST", "")) : { claim: "item" };
  desk.changedJobs.push("a");
  await desk.clock.advance(250);
  expect(desk.outcomes.sort()).toEqual([
    [2n, "LOCK_LOST"],
    [3n, "item"],
    [4n, "item"],
  ]);
});

test("a new worker, a report and a farewell always reach Redis", async () => {
  const desk = new Desk();
  desk.worker("a");
  await desk.settle();
  const known = { name: "a", workerToken: 1n, produces: true, batchSize: 1, leaving: false };
  for (const more of [{ workerToken: 2n }, { report: { claimToken: 1n, count: 1, failures: [] } }, { leaving: true }]) {
    desk.calls = [];
    void desk.workers.work("n", { cancelled: false }, { ...known, ...more });
    expect(desk.calls).toMatchObject([more]);
  }
});

test("after a look that fails, every job's worker asks for itself", async () => {
  const desk = new Desk();
  for (const name of ["a", "b"]) desk.worker(name);
  await desk.settle();
  desk.operations.work = desk.operations.changedJobs = () => Promise.reject(new Refusal("RECOVERING", ""));
  await desk.clock.advance(250);
  expect(desk.outcomes).toEqual(Array(2).fill([1n, "RECOVERING"]));
});

async function watching() {
  const desk = new Desk();
  const seen = [];
  const peer = { send: (locks) => seen.push(...locks), idle: async () => {}, end() {} };
  const watch = new Watches(desk).open("n", { name: "a" }, peer);
  await desk.settle();
  return { desk, seen, watch };
}

test("an idle watch costs only its registration, once a second", async () => {
  const { desk, watch } = await watching();
  expect(await desk.callsIn(10_000)).toMatchObject(Array(10).fill({ operation: "follow", names: ["a"] }));
  watch.end();
  expect(await desk.callsIn(10_000)).toEqual([]);
});

test("a watch hears of a change at its hint, or within a second without", async () => {
  const { desk, seen } = await watching();
  await desk.clock.advance(50);
  desk.changedLocks.push({ name: "a" });
  desk.news.take("n watches");
  await desk.clock.advance(0);
  expect(seen).toHaveLength(1);
  desk.changedLocks.push({ name: "a" });
  await desk.clock.advance(1_000);
  expect(seen).toHaveLength(2);
});

test("a hint that comes during a read counts, and a busy log is read every 25 ms", async () => {
  const { desk } = await watching();
  const { follow } = desk.operations;
  desk.operations.follow = () => {
    desk.news.take("n watches");
    return follow();
  };
  desk.news.take("n watches");
  expect(await desk.callsIn(1_000)).toHaveLength(40);
});

test("a coordinator passes on hints of news, and has every log read when Redis is back", async () => {
  const { coordinator, clock, hint, batches } = new Stage();
  const listener = coordinator.news.listen("n", "watches");
  let reads = 0;
  for (const cause of [() => hint("n watches"), () => coordinator.sweepAll(), () => hint("n jobs")]) {
    void listener.next(HOUR).then(() => reads++);
    cause();
    await clock.advance(25);
  }
  expect([reads, batches]).toEqual([2, []]);
});
