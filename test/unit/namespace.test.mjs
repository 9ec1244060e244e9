import { expect, test } from "vitest";
import { Refusal } from "../../src/coordinator/refusal.ts";
import { Stage, TTL } from "./stepped-coordinator.mjs";

const wait = (id) => ({ id, name: `x/${id}`, noWait: false });
const outage = () => new Refusal("STORE_UNAVAILABLE", "Redis is away");
const PAUSE = { cause: "Redis restarted", mostMs: TTL, coordinators: ["there"] };
const OPENED_AND_GRANTED = [{ type: "opened" }, { type: "granted", id: 1, token: 7 }];

test("one batch is under way at a time, and what came meanwhile makes up the next", async () => {
  const stage = new Stage();
  const session = await stage.openedLease();
  session.acquire(wait(1));
  await stage.commands();
  session.acquire(wait(2));
  session.acquire(wait(3));
  session.keepAlive(1);
  expect(await stage.commands()).toHaveLength(1);
  await stage.answer([]);
  expect((await stage.commands()).map(({ type }) => type)).toEqual(["keep_alive", "acquire", "acquire"]);
});

test("a failed batch ends every session, drops what waited, and leaves the old route behind", async () => {
  const stage = new Stage();
  const [first, second] = [await stage.openedLease(), await stage.openedLease()];
  first.acquire(wait(1));
  await stage.commands();
  second.acquire(wait(1));
  const { route } = stage.batches.at(-1);
  await stage.fail(outage());
  expect([first.ending, second.ending, await stage.commands()]).toEqual(["STORE_UNAVAILABLE", "STORE_UNAVAILABLE", []]);
  await stage.clock.advance(100);
  expect(stage.batches.at(-1)).toMatchObject({ sweep: true, route: expect.not.stringMatching(`^${route}$`) });
});

test("an outage is logged once as a warning, and a script's error as an error", async () => {
  const stage = new Stage();
  for (const error of [outage(), outage(), new Refusal("INTERNAL", "internal error in a.lua:1")]) {
    stage.failure = error;
    stage.lease();
    await stage.clock.advance(200);
  }
  expect(stage.logs).toEqual(["warn: Redis is away", "error: internal error in a.lua:1"]);
});

test("in a new epoch every session must resume, and batches carry the highest token ever seen", async () => {
  const stage = new Stage();
  const session = stage.lease();
  await stage.answer([{ type: "opened" }], { lastToken: 90 });
  session.keepAlive(1);
  await stage.answer([], { epoch: 6, lastToken: 6, phase: "asking", pause: PAUSE });
  expect([session.ending, stage.logs]).toEqual(["RECOVERING", ["warn: recovering: grants wait"]]);
  Object.assign(stage.state, { phase: "serving", pause: undefined });
  await stage.clock.advance(250);
  expect([stage.batches.at(-1), stage.logs[1]]).toMatchObject([
    { epoch: 6, lastToken: 90 },
    "info: recovered: grants resume",
  ]);
});

test("on the private Redis a namespace with no lease is left after a minute, and swept no more", async () => {
  const stage = new Stage({}, { durable: true });
  (await stage.openedLease()).close();
  await stage.answer([{ type: "closed" }], { nextSweepMs: -1 });
  await stage.clock.advance(57_000);
  expect([await stage.sweepsIn(1_800), (await stage.sweepsIn(3_000)) > 0, await stage.sweepsIn(60_000)]).toEqual([
    1,
    true,
    0,
  ]);
  expect(stage.batches.at(-1).report).toMatchObject({ leaving: true });
});

test("on a shared Redis it is left only once no coordinator has used it for 25 hours", async () => {
  const stage = new Stage();
  (await stage.openedLease()).close();
  await stage.answer([{ type: "closed" }], { nextSweepMs: -1 });
  await stage.clock.advance(65_000);
  expect(await stage.sweepsIn(TTL)).toBe(5);
  stage.standing.unusedMs = 25 * 3_600_000;
  await stage.clock.advance(TTL);
  expect([stage.batches.at(-1).report?.leaving, await stage.sweepsIn(TTL)]).toEqual([true, 0]);
});

test.for(["STORE_UNAVAILABLE", "INTERNAL"])("a Hold resumes with its token after %s", async (reason) => {
  const stage = new Stage();
  const { hold, told } = stage.hold();
  await stage.answer(OPENED_AND_GRANTED);
  hold.keepAlive();
  await stage.fail(new Refusal(reason, "no answer"));
  await stage.clock.advance(100);
  expect(await stage.commands()).toMatchObject([{ type: "open", requests: [{ token: 7 }] }]);
  await stage.answer(OPENED_AND_GRANTED);
  await stage.answer([{ type: "renewed", number: 1 }]);
  expect(told).toEqual(["granted 7", "renewed"]);
});

test("a Hold does not reclaim a grant a TTL after its last renewal", async () => {
  const stage = new Stage();
  const { hold, told } = stage.hold();
  await stage.answer(OPENED_AND_GRANTED);
  await stage.clock.advance(TTL / 2);
  hold.keepAlive();
  await stage.clock.advance(TTL / 2 + 1);
  await stage.fail(outage());
  expect(told).toEqual(["granted 7", "STORE_UNAVAILABLE"]);
});

test.for([
  [0, "WAIT_TIMED_OUT"],
  [TTL, "RECOVERING"],
])("with %i ms of recovery left, a Hold's wait ends as %s", async ([recoveryMs, reason]) => {
  const stage = new Stage();
  const { told } = stage.hold({ waitMs: 500 });
  await stage.answer([{ type: "opened" }, { type: "queued", id: 1, position: 1 }], {
    pause: recoveryMs ? PAUSE : undefined,
  });
  await stage.clock.advance(499);
  expect(await stage.commands()).toEqual([]);
  await stage.clock.advance(1);
  await stage.answer([{ type: "closed" }]);
  expect(told).toEqual(["queued", reason]);
});

test("a new stream waits out one second of a recovery in all, well within its client's patience", async () => {
  const stage = new Stage();
  Object.assign(stage.state, { phase: "asking", pause: PAUSE });
  stage.lease();
  await stage.clock.advance(900);
  stage.state.phase = "rebuilding";
  await stage.clock.advance(50);
  expect(await stage.commands()).toEqual([]);
  await stage.clock.advance(100);
  expect(await stage.commands()).toMatchObject([{ type: "open" }]);
});

test("lost grants are logged at a bounded rate, and the rest are counted", async () => {
  const stage = new Stage();
  const session = await stage.openedLease();
  const counts = { losses: { expired: 30 }, lost: Array(20).fill({ name: "x", token: "1", reason: "expired" }) };
  for (let number = 1; number <= 4; number++) {
    session.keepAlive(number);
    await stage.answer([], { counts });
  }
  stage.state.counts = undefined;
  await stage.clock.advance(10_000);
  expect(stage.logs).toEqual([...Array(50).fill("warn: a grant was lost"), "warn: more grants were lost"]);
});
