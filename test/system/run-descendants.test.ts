import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Process } from "../support/process.mjs";
import { isRunning, queueBehind, started } from "../support/run.mjs";
import { runScene } from "../support/run-scene.mjs";
import { eventually } from "../support/scene.mjs";

const { client, sh } = await runScene("5s");
const linux = process.platform === "linux";

/** Only KILL ends it. */
const STUBBORN = 'trap "" TERM; echo "up 0 $PPID $$"; exec sleep 40 >/dev/null 2>&1';
const run = (flags, BODY, env = {}) =>
  sh(`exec tenure run ${flags} -- sh -c "$BODY"`, { env: { BODY, STUBBORN, ...env } });
const parentOf = (pid) => Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "latin1"))[1]);
const exitOf = ({ child }) => eventually(() => child.exitCode ?? expect.fail("still running"), { timeout: 30_000 });
const untilWaiters = (name, count) =>
  eventually(async () => expect((await client.inspect(name)).waiters).toBe(count), { timeout: 30_000 });

describe.runIf(linux)("before the next grant, a lost lock ends", () => {
  const DAEMON = '(setsid env -i sh -c "$STUBBORN" </dev/null &); sleep 40';
  const nested = (name) => `tenure run ${name} -- sh -c "$STUBBORN"; sleep 40`;
  const killBoth = ({ watchdog }) => {
    const wrapper = parentOf(watchdog);
    process.kill(watchdog, "SIGSTOP");
    for (const pid of [wrapper, watchdog]) process.kill(pid, "SIGKILL");
  };

  test.for([
    ["a daemon with no parent, session, variables or descriptors of the run", DAEMON],
    ["a nested run", nested("n1")],
    ["a daemon two runs deep", 'tenure run n2 -- tenure run n3 -- sh -c "$DAEMON"'],
    ["a daemon that a finished nested run has left", 'tenure run n4 -o -- setsid -f sh -c "$STUBBORN"; sleep 40'],
    ["a nested run whose wrapper and watchdog were killed", nested("n5"), killBoth],
    [
      "a nested run whose wrapper and watchdog are stopped",
      nested("n6"),
      ({ watchdog }) => [parentOf(watchdog), watchdog].map((pid) => process.kill(pid, "SIGSTOP")),
    ],
  ])("%s", async ([name, body, inflict]) => {
    await using wrapper = run(`"${name}"`, body, { DAEMON });
    const command = await started(wrapper);
    const next = await queueBehind(client, name, command.pids);
    inflict?.(command);
    await client.revoke(name);
    expect((await next.granted).survivors).toEqual([]);
    expect((await wrapper.exited).code).toBe(75);
  });

  test("a daemon that keeps moving to a new process", async () => {
    const HOP = 'trap "" TERM; [ $0 = 9000 ] && echo outlived || exec setsid -f sh -c "$HOP" $(($0 + 1))';
    await using wrapper = run("hops", 'sh -c "$HOP" 0; echo "up 0 0"; sleep 40', { HOP });
    await started(wrapper);
    await client.revoke("hops");
    // Its output closes only when the daemon has gone.
    expect(await wrapper.exited).toMatchObject({ code: 75, stdout: "up 0 0\n" });
  });

  test.for(["wrapper", "watchdog"])("a daemon, when the %s is killed", async (victim) => {
    await using wrapper = run(victim, `echo "watchdog $PPID."; ${DAEMON}`);
    const next = await queueBehind(client, victim, (await started(wrapper)).pids);
    const watchdog = Number((await wrapper.waitFor(/watchdog (\d+)\./))[1]);
    process.kill(victim === "wrapper" ? wrapper.pid : watchdog, "SIGKILL");
    expect((await next.granted).survivors).toEqual([]);
  });

  test("no stranger with its variables, and nothing else of the run around it", async () => {
    const inner = 'echo "vars $TENURE_RUNS."; exec sleep 40';
    const body = 'tenure run inner -- sh -c "$INNER" & setsid sleep 40 & echo "up 0 0 $$ $!"; read line; kill $!';
    await using wrapper = run("outer", body, { INNER: inner });
    const env = { TENURE_RUNS: (await wrapper.waitFor(/vars ([\d,]+)\./))[1], TENURE_LOCK: "inner" };
    await using stranger = new Process("/bin/sleep", ["40"], { env, detached: true });
    await using other = run("other", 'echo "up 0 0 $$"; read line', env);
    const pids = [stranger.pid, ...(await started(wrapper)).pids, ...(await started(other)).pids];
    const next = await queueBehind(client, "inner", pids);
    await client.revoke("inner");
    expect((await next.granted).survivors).toEqual(pids);
    wrapper.child.stdin.end();
    expect((await wrapper.exited).code).toBe(0);
  });
});

describe.runIf(linux)("when the command exits", () => {
  test.for([
    ["a daemon", "", "setsid sleep 40 >/dev/null 2>&1"],
    ["anything, with -o,", "-o", "sleep 40"],
  ])("%s is left running", async ([, flags, background]) => {
    const wrapper = run(`service ${flags}`, `${background} & echo "up 0 0 $!"; exit 3`);
    const [pid] = (await started(wrapper)).pids;
    expect(await exitOf(wrapper)).toBe(3);
    await client.withLock("service", { waitMs: 0 }, () => expect(isRunning(pid)).toBe(true));
    process.kill(pid);
  });

  test("what still has its output keeps the lock, is named, and is passed INT as TERM", async () => {
    await using wrapper = run("stray", 'setsid sleep 40 & echo "up 0 0 $!"; exit 3');
    const { pids } = await started(wrapper);
    const next = await queueBehind(client, "stray", pids);
    await wrapper.waitFor(new RegExp(`sleep \\(pid ${pids[0]}\\).*give -o`));
    wrapper.signal("SIGINT");
    expect((await next.granted).survivors).toEqual([]);
    expect((await wrapper.exited).code).toBe(3);
  });

  test("a nested run keeps the lock, however detached it is", async () => {
    const inner = 'echo "up 0 0 $$" >&3; read line <&4';
    const body = 'exec 3>&1 4<&0; setsid tenure run detached -- sh -c "$INNER" >/dev/null 2>&1 &';
    await using wrapper = run("around", body, { INNER: inner });
    const next = await queueBehind(client, "around", (await started(wrapper)).pids);
    wrapper.child.stdin.end();
    expect((await next.granted).survivors).toEqual([]);
  });
});

describe("a run inside a run of the same name", () => {
  test.for([
    "tenure run s1 -- tenure run s1",
    "tenure run s2 x -- tenure run y -- tenure run z s2",
    `tenure run s3 -- env -i "$(command -v tenure)" run s3 --address "$TENURE_ADDRESS"`,
    "tenure run s4 -s -- tenure run s4",
    "tenure run s5 -o -- tenure run s5 -s -w 30",
    "tenure run s6 --limit 3 --weight 2 -- tenure run s6 --limit 3 --weight 2",
  ])("is refused: %s", async (line) => {
    const stderr = expect.stringMatching(/"s\d" is held by the tenure run that this one is inside/);
    expect(await sh(`${line} -- echo ran`).exited).toMatchObject({ code: 64, stdout: "", stderr });
  });

  test.runIf(linux)("is refused in the background too", async () => {
    const result = await run("behind", "tenure run behind -- echo ran &").exited;
    expect(result).toMatchObject({ stdout: "", stderr: expect.stringContaining("wait for ever") });
  });

  test.for([
    "tenure run w1 -s -- tenure run w1 -s",
    "tenure run w2 --limit 2 -- tenure run w2 --limit 2",
    "tenure run w3 -- tenure run w3 --namespace elsewhere",
  ])("works: %s", async (line) => {
    expect(await sh(`${line} -- echo ran`).exited).toMatchObject({ code: 0, stdout: "ran\n", stderr: "" });
  });

  test("shares the outer shared grant when a writer has come between", async () => {
    const body = 'echo "up $TENURE_FENCING_TOKEN 0 $$"; read line; tenure run rw -s -- printenv TENURE_FENCING_TOKEN';
    await using wrapper = run("rw -s", body);
    const { token, pids } = await started(wrapper);
    const next = await queueBehind(client, "rw", pids);
    wrapper.child.stdin.end();
    expect(await wrapper.exited).toMatchObject({ code: 0, stdout: expect.stringContaining(`\n${token}\n`) });
    expect((await next.granted).survivors).toEqual([]);
  });

  test("waits for a semaphore's place that another will give up", async () => {
    const other = await client.acquire("places", { limit: 2 });
    await using wrapper = run("places --limit 2", "tenure run places --limit 2 --verbose -- echo ran");
    await wrapper.waitFor(/in line/);
    await other.release();
    expect(await wrapper.exited).toMatchObject({ code: 0, stdout: "ran\n" });
  });

  test("is refused once every holder of a semaphore waits for a second place", async () => {
    const body = 'echo "up 0 0 $$"; read line; tenure run full --limit 2 -- echo ran';
    await using first = run("full --limit 2", body);
    await using second = run("full --limit 2", body);
    await Promise.all([started(first), started(second)]);
    first.child.stdin.end();
    await untilWaiters("full", 1);
    second.child.stdin.end();
    expect([(await first.exited).code, (await second.exited).code]).toEqual([0, 64]);
  });

  test.runIf(linux)("waits as usual in a daemon whose run is over", async () => {
    const daemon = "read line <&4; tenure run stale -- echo ran >&3";
    const wrapper = sh(`exec tenure run stale -- sh -c 'setsid sh -c "$DAEMON" 3>&1 >/dev/null 2>&1 &'`, {
      env: { DAEMON: daemon },
      stdio: ["ignore", "pipe", "pipe", "ignore", "pipe"],
    });
    expect(await exitOf(wrapper)).toBe(0);
    await client.withLock("stale", async () => {
      wrapper.child.stdio[4].end();
      await untilWaiters("stale", 1);
    });
    expect((await wrapper.exited).stdout).toBe("ran\n");
  });
});

test.runIf(linux)(
  "after TERM, a detached child that the command was waiting for is ended before the release",
  async () => {
    const CHILD = 'echo "up 0 $PPID $$"; exec sleep 40 >/dev/null 2>&1';
    await using wrapper = run("detached", 'setsid sh -c "$CHILD" & wait', { CHILD });
    const child = Number((await wrapper.waitFor(/up 0 \d+ (\d+)\n/))[1]);
    await eventually(() => expect(readFileSync(`/proc/${child}/comm`, "latin1")).toBe("sleep\n"));
    wrapper.signal("SIGTERM");
    await exitOf(wrapper);
    expect(isRunning(child)).toBe(false);
  },
);
