import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, DeniedError } from "tenure";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { asCommandError } from "../../dist/src/cli/connection.js";
import { freePort, temporaryDirectory, tenure } from "../support/process.mjs";
import { isRunning, queueBehind, Script, started, tenureOnTerminal } from "../support/run.mjs";
import { runScene } from "../support/run-scene.mjs";
import { eventually } from "../support/scene.mjs";

// These tests mostly start processes, and more at once would starve the leases of other files' tests.
beforeAll(() => vi.setConfig({ maxConcurrency: 2 }));

const { coordinator, client } = await runScene("5s,brief=1s,tiny=500ms");
const run = (args, options?) => tenure(["run", "--address", coordinator.address, ...args], options);
const shell = (name, script, flags = []) => run([name, ...flags, "--", "sh", "-c", script]);
const waiters = async (prefix) => (await client.locks({ prefix }).next()).value?.waiters;
const untilQueued = (name) => eventually(async () => expect(await waiters(name)).toBe(1), { timeout: 30_000 });
const linux = process.platform === "linux";

test("two runs take turns, with rising tokens, and say nothing off a terminal", async () => {
  const first = shell("turns", Script.polite);
  const { token } = await started(first);
  const second = shell("turns", Script.polite);
  await untilQueued("turns");
  expect(second.stdout).toBe("");
  first.child.stdin.end();
  expect((await started(second)).token).toBeGreaterThan(token);
  second.child.stdin.end();
  for (const each of [first, second]) expect(await each.exited).toMatchObject({ code: 0, stderr: "" });
});

describe.concurrent("the command", () => {
  test("has the wrapper's stdio", async () => {
    const input = "ünï\0\n".repeat(100_000);
    const wrapper = shell("stdio", "cat; echo aside >&2");
    wrapper.child.stdin.end(input);
    expect(await wrapper.exited).toMatchObject({ code: 0, stdout: input, stderr: "aside\n" });
  });

  test.for([{}, { "odd.name": "a b", NODE_OPTIONS: "--no-warnings" }])(
    "gets the environment %j, and the lock",
    async (env) => {
      const name = `$(env) ${Object.keys(env).length}`;
      const { stdout } = await run([name, "--", "env"], { env }).exited;
      const seen = Object.fromEntries(
        stdout
          .trim()
          .split("\n")
          .map((line) => line.split("=")),
      );
      delete seen.__CF_USER_TEXT_ENCODING;
      expect(seen).toEqual({ ...env, TENURE_LOCK: name, TENURE_FENCING_TOKEN: expect.stringMatching(/^\d+$/) });
    },
  );

  test("keeps its arguments, under a name that looks like a flag", async () => {
    const { stdout } = await run(["--", "-n", "--", "printf", "%s|", "-w", "--", "--help", "$HOME", ""]).exited;
    expect(stdout).toBe("-w|--|--help|$HOME||");
  });

  test("keeps the lock while its background processes run", async () => {
    const wrapper = shell("background", 'sleep 40 & echo "up $TENURE_FENCING_TOKEN $PPID $$ $!"; exit 3');
    const { pids } = await started(wrapper);
    await eventually(() => expect(isRunning(pids[0])).toBe(false), { timeout: 30_000 });
    const next = await queueBehind(client, "background", pids);
    expect(await waiters("background")).toBe(1);
    wrapper.signal("SIGINT");
    expect((await next.granted).survivors).toEqual([]);
    expect((await wrapper.exited).code).toBe(3);
  });

  test.runIf(linux)("is over when only a zombie is left in its group", async () => {
    // The zombie's parent leaves the group, and never reaps it.
    const script = '(sleep 0.3 & exec setsid sleep 50) >/dev/null 2>&1 & echo "up 0 $PPID $$ $!"';
    const wrapper = shell("zombie", script);
    const [group, parent] = (await started(wrapper)).pids;
    expect((await wrapper.exited).code).toBe(0);
    expect(process.kill(-group, 0)).toBe(true);
    process.kill(parent);
  });

  test.for(["HUP", "INT", "QUIT", "TERM", "ALRM", "USR1", "USR2", "WINCH"])("is passed %s", async (name) => {
    const script = `trap "exit 9" ${name}; ${Script.polite}`;
    // With no trace of a `nohup` around the tests.
    const wrapper = run([`signal ${name}`, "--", "sh", "-c", script], { env: {} });
    await started(wrapper);
    wrapper.signal(`SIG${name}`);
    expect(await wrapper.exited).toMatchObject({ code: 9, stderr: "" });
  });

  test("acts on TERM even if it is stopped", async () => {
    const wrapper = shell("stopped", `trap "exit 9" TERM; ${Script.polite}`);
    process.kill((await started(wrapper)).pids[0], "SIGSTOP");
    expect((await wrapper.stop("SIGTERM")).code).toBe(9);
  });
});

describe.concurrent("the exit status", () => {
  test.for([
    [["sh", "-c", "exit 42"], 42, /^$/],
    [["sh", "-c", "kill -KILL $$"], 137, /^$/],
    [["no-such-\x1b[2J"], 127, /"no-such-\\u001b\[2J": command not found/],
    [[""], 127, /command not found/],
    [["/"], 126, /is a directory/],
    [["/dev/null/x"], 126, /ENOTDIR/],
  ])("of %j is %i, and the lock is free at once", async ([argv, code, message]) => {
    const name = argv.join(" ") || "empty";
    expect(await run([name, "--", ...argv]).exited).toMatchObject({ code, stderr: expect.stringMatching(message) });
    await client.withLock(name, { waitMs: 0 }, () => {});
  });

  test("of a script with no #! line is the script's", async () => {
    const path = join(temporaryDirectory(), "job");
    writeFileSync(path, "exit 5\n", { mode: 0o755 });
    expect((await run(["bare script", "--", path]).exited).code).toBe(5);
  });

  test.for([
    [["-n"], 1],
    [["-w", "0"], 1],
    [["-w", "200ms"], 1],
    [["-n", "-E", "0"], 0],
    [["-w", "0.2", "-E", "99"], 99],
  ])("on a held lock with %j is %i", async ([flags, code]) => {
    const name = `busy ${flags}`;
    const result = await client.withLock(name, () => shell(name, "echo ran", flags).exited);
    expect(result).toMatchObject({ code, stdout: "", stderr: "" });
  });

  test.for([
    [["a", "echo", "-n", "ran"], /then "--"/],
    [["--", "echo", "ran"], /then "--"/],
    [["a", "--"], /missing required argument/],
    [["a", "--wiat", "1", "--", "echo"], /unknown option/],
    [["a", "-w", "soon", "--", "echo"], /A time is written/],
    [["a", "-n", "-w", "1", "--", "echo"], /cannot be used with/],
    [["a", "-E", "256", "--", "echo"], /0 to 255/],
    [["", "--", "echo"], /1 to 512 bytes/],
    [["a", "--address", "a:b", "--", "echo"], /an address is host:port/],
    [["a", "--ttl", "1h", "--", "echo"], /maximum of 5000 ms/],
    [["a", "--ttl", "999ms", "--", "echo"], /--ttl must be at least 1000ms/],
    [["a", "--namespace", "tiny", "--", "echo"], /--ttl must be at least 1000ms/],
    [["a", "--drop-grace", "0", "--", "echo"], /--drop-grace must be at least 500ms/],
  ])("of %j is 64", async ([args, message]) => {
    expect(await run(args).exited).toMatchObject({ code: 64, stdout: "", stderr: expect.stringMatching(message) });
  });

  test("is 69, and never -E's, when no coordinator answers", async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const result = await shell("a", "echo ran", ["-n", "-E", "0", "--address", address]).exited;
    expect(result).toMatchObject({ code: 69, stdout: "", stderr: expect.stringContaining(address) });
  });

  test("of a denial is 77", () => {
    expect(asCommandError(new DeniedError("no such key", "UNAUTHENTICATED"))).toMatchObject({ status: 77 });
  });

  test("of a wait ended by a signal is 128 plus the signal, and the queue is left", async () => {
    await client.withLock("interrupted", async () => {
      const wrapper = shell("interrupted", "echo ran");
      await untilQueued("interrupted");
      expect(await wrapper.stop("SIGINT")).toMatchObject({ code: 130, stdout: "" });
      expect(await waiters("interrupted")).toBe(0);
    });
  });
});

test("a default grace that would be too short is raised", async () => {
  expect(await shell("a", "echo ran", ["--namespace", "brief"]).exited).toMatchObject({ code: 0, stdout: "ran\n" });
});

test.runIf(linux)("on a terminal it names the holder, as text, and the command reads the keyboard", async () => {
  const name = "tty\x1b[2J\x9b\u202e";
  await using holder = await connect({ address: coordinator.address, label: "\x1b]0;title\x07" });
  const lock = await holder.acquire(name);
  const script = 'test -t 0 && read line && echo "read $line" && read line';
  await using terminal = tenureOnTerminal(["run", name, "--address", coordinator.address, "--", "sh", "-c", script]);
  await terminal.waitFor(/in line/);
  expect(terminal.stdout).toContain('waiting for "tty\\u001b[2J\\u009b\\u202e", held by ');
  expect(terminal.stdout).toContain(`:${process.pid} (\\u001b]0;title\\u0007)`);
  await lock.release();
  terminal.child.stdin.write("hello\n");
  await terminal.waitFor(/read hello/);
  terminal.child.stdin.write("\x03");
  expect((await terminal.exited).code).toBe(130);
});
