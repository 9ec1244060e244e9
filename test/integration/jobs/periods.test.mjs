import { expect } from "vitest";
import { failureOf, sceneTests, sdk } from "../../support/scene.mjs";

const test = sceneTests();
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** Asks at each of the times, given in ms or as [started, granted]. Time passes by moving the stored record back. */
async function answersAt(scene, periodMs, times) {
  const [client, memos, name] = [await scene.client(), `tenure:{${scene.namespace}}:memos`, `${periodMs} ${times}`];
  const answers = [];
  let now = 0;
  for (const time of times) {
    const [started, granted = started] = [time].flat();
    const [began, due] = await scene.redis.call("HMGET", memos, `began:${name}`, `due:${name}`);
    const back = (digits) => digits - (granted - now);
    if (began) {
      await scene.redis.call(
        "HSET",
        memos,
        `began:${name}`,
        began.replace(/^\d+/, back),
        `due:${name}`,
        due.replace(/\d+/g, back),
      );
    }
    now = granted;
    answers.push(await client.oncePer(name, { periodMs, dueAt: new Date(Date.now() - (granted - started)) }));
  }
  return answers;
}

const minutes = (...times) =>
  times.map((time) => (Array.isArray(time) ? time.map((each) => each * MINUTE) : time * MINUTE));
const hours = (...times) => times.map((time) => time * HOUR);

for (const [title, periodMs, times, answers] of [
  [
    "a run that waited for the lock does not push out the next",
    HOUR,
    minutes([0, 50], 60, [120, 175], 180),
    [1, 1, 1, 1],
  ],
  ["nor does one that was started late", HOUR, minutes(0, 85, 120, 180), [1, 1, 1, 1]],
  [
    "a host that waited skips if a run began meanwhile",
    HOUR,
    minutes([0, 130], [60, 131], [120, 132], 180),
    [1, 0, 0, 1],
  ],
  [
    "a line that fires more often runs once in each period",
    HOUR,
    minutes(0, 15, 30, 45, 58, 60, 75, 105, 120),
    [1, 0, 0, 0, 0, 1, 0, 0, 1],
  ],
  ["a period is over a minute early", HOUR, minutes(0, 58, 59.1), [1, 0, 1]],
  ["or a quarter early, if that is less", 2 * MINUTE, minutes(0, 1.2, 1.51), [1, 0, 1]],
  ["after missed periods the count starts anew", HOUR, minutes(0, 100, 120, 160), [1, 1, 0, 1]],
  ["a daily line survives days of 23 and 25 hours", DAY, hours(0, 23, 47, 72, 96, 119), [1, 1, 1, 1, 1, 1]],
  [
    "an hourly line with a long period gains that hour only once",
    6 * HOUR,
    hours(0, 5, 10, 11, 16, 17),
    [1, 1, 0, 1, 0, 1],
  ],
  ["a daily line does not run again sooner", DAY, hours(0, 1, 12, 22), [1, 0, 0, 0]],
  ["a weekly line survives them too", 7 * DAY, hours(0, 167, 335), [1, 1, 1]],
]) {
  test(title, async (scene) => expect(await answersAt(scene, periodMs, times)).toEqual(answers.map(Boolean)));
}

test("a record made under the lock outlasts those who wait for it", async (scene) => {
  const client = await scene.client();
  await client.withLock("a", (lock) => client.oncePer("a", { periodMs: 1_000, lock }));
  const endsAt = await scene.redis.call("ZSCORE", `tenure:{${scene.namespace}}:memo_ends`, "began:a");
  expect(endsAt - Date.now()).toBeGreaterThan(23 * HOUR);
});

test("a record that the first release wrote still counts", async (scene) => {
  const [client, prefix] = [await scene.client(), `tenure:{${scene.namespace}}:`];
  await client.tryAcquire("opens the namespace");
  for (const [name, agoMs] of [
    ["recent", 10 * MINUTE],
    ["old", HOUR - 30_000],
  ]) {
    await scene.redis.call("HSET", `${prefix}memos`, `began:${name}`, `${Date.now() - agoMs}:1798674041000213`);
    await scene.redis.call("ZADD", `${prefix}memo_ends`, Date.now() - agoMs + HOUR, `began:${name}`);
  }
  expect([await client.oncePer("recent", { periodMs: HOUR }), await client.oncePer("old", { periodMs: HOUR })]).toEqual(
    [false, true],
  );
});

test("a retry after a lost answer is still the one that was due", async (scene) => {
  const relay = await scene.relay();
  const [client, other] = [await scene.client({ via: relay }), await scene.client()];
  await client.inspect("connects");
  void relay.discard("down");
  const due = client.oncePer("a", { periodMs: HOUR });
  while (await other.oncePer("a", { periodMs: HOUR, peek: true }));
  relay.heal();
  expect(await due).toBe(true);
});

test("a token may be text, and one that is no integer or has ended is refused at once", async (scene) => {
  const client = await scene.client();
  const { token } = await client.acquire("a");
  const ask = (name, token) => client.oncePer(name, { periodMs: HOUR, lock: { token } });
  expect([await ask("a", `${token}`), await client.checkToken("a", `${token}`)]).toEqual([true, true]);
  for (const bad of ["", "12a", 1.5, undefined, {}, 2n ** 63n])
    expect(await failureOf(ask("b", bad))).toBeInstanceOf(sdk.InvalidArgumentError);
  expect(await failureOf(ask("b", token))).toBeInstanceOf(sdk.LockLostError);
});
