import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CLI, temporaryDirectory } from "../support/process.mjs";
import { started, TENURE } from "../support/run.mjs";
import { runScene } from "../support/run-scene.mjs";

const { coordinator, client, sh } = await runScene("5s");
const linux = process.platform === "linux";

const bash = (text, options = {}) => sh(text, { ...options, shell: "bash" });
/** Bash's way to write any bytes. */
const literal = (bytes) =>
  `$'${[...Buffer.from(bytes, "latin1")].map((b) => `\\x${b.toString(16).padStart(2, "0")}`).join("")}'`;

describe.runIf(linux)("bytes that are not UTF-8", () => {
  test("reach the command in its arguments and variables, and nothing else changes", async () => {
    const unit = fc.integer({ min: 1, max: 255 }).map((code) => String.fromCharCode(code));
    const words = fc.sample(fc.string({ unit, maxLength: 40 }), { seed: 1, numRuns: 100 });
    words.push("caf\xe9", "", "\n\n", "'\\c%s$(x)\\0101", "\xe9".repeat(25_000));
    const env = ["A=caf\xe9\n", "caf\xe9=1", "odd.name=\xff", "5=five", "PWD=/gone", "IFS=:", "B=\xc3\xa9", "C="];
    const cwd = temporaryDirectory();
    const command = ["/bin/cat", "/proc/self/environ"];
    const start = `env -i ${env.map(literal).join(" ")} ${TENURE} run bytes --address $TENURE_ADDRESS --`;
    const text = `${start} ${command.join(" ")} >env; ${start} printf '%s\\0' ${words.map(literal).join(" ")} >args`;
    expect(await bash(text, { cwd }).exited).toMatchObject({ code: 0, stderr: "" });
    const seen = (file) => readFileSync(join(cwd, file), "latin1").split("\0").slice(0, -1);
    expect(seen("args")).toEqual(words);
    const variables = seen("env").filter((entry) => !entry.startsWith("TENURE_FENCING_TOKEN="));
    expect(variables.sort()).toEqual([...env, "TENURE_LOCK=bytes"].sort());
  });

  test.for([`-c $'printf caf\\xe9'`, `--command=$'printf caf\\xe9'`, `-- ./$'a=\\xe9'`])(
    "reach it through %s",
    async (rest) => {
      const program = `printf '#!/bin/sh\\nprintf caf\\351' >$'a=\\xe9'; chmod +x a=*`;
      const { stdout } = await bash(`${program}; tenure run bytes ${rest} | od -An -tx1`, { cwd: temporaryDirectory() })
        .exited;
      expect(stdout.trim()).toBe("63 61 66 e9");
    },
  );

  test.for(["run NAME -- true", "run NAME -c true", "inspect NAME", "revoke NAME", "jobs delete NAME"])(
    "are refused in a name: %s",
    async (line) => {
      const result = await bash(`tenure ${line.replace("NAME", () => literal("caf\xe9"))}`).exited;
      expect(result).toMatchObject({ code: 64, stderr: expect.stringMatching(/must be UTF-8.*0xe9/) });
    },
  );

  test("are told from a real U+FFFD", async () => {
    expect((await sh("tenure run \ufffd -- printenv TENURE_LOCK").exited).stdout).toBe("\ufffd\n");
  });
});

describe.runIf(linux)("the command inherits", () => {
  test("the wrapper's descriptors, and no others", async () => {
    const list = "ls /proc/self/fd 3</dev/null 4< <(:) 9>/dev/null 17</dev/null 200</dev/null";
    const [direct, wrapped] = (await bash(`${list}; echo -; tenure run fds -- ${list}`).exited).stdout.split("-\n");
    expect(direct).toContain("200");
    expect(wrapped).toBe(direct);
  });

  test("a process substitution", async () => {
    expect((await bash("tenure run fds -- cat <(echo one) /dev/fd/3 3< <(echo two)").exited).stdout).toBe("one\ntwo\n");
  });

  test("the channel of Node's fork", async () => {
    const echo = 'process.once("message", (text) => process.send(text + "!")); process.send("up")';
    const args = ["run", "fork", "--address", coordinator.address, "--", process.execPath, "-e", echo];
    const child = fork(CLI, args, { execArgv: [] });
    await once(child, "message");
    child.send("hello");
    expect((await once(child, "message"))[0]).toBe("hello!");
    expect(await once(child, "exit")).toEqual([0, null]);
  });

  test.for([
    ["bash", `nohup ${TENURE} COMMAND & wait $!`],
    ["sh", `trap "" HUP; ${TENURE} COMMAND; exit $?`],
  ])("nohup, from %s", async ([shell, line]) => {
    const body = 'trap "exit 9" USR1; echo "up 0 $PPID $(cut -d" " -f4 /proc/$PPID/stat)"; sleep 40';
    await using outer = sh(line.replace("COMMAND", 'run nohup -- sh -c "$BODY"'), { shell, env: { BODY: body } });
    const [wrapper] = (await started(outer)).pids;
    process.kill(wrapper, "SIGHUP");
    process.kill(wrapper, "SIGUSR1");
    expect((await outer.exited).code).toBe(9);
  });
});

test("several names are one grant, all or none", async () => {
  const busy = await client.withLock("two", () => sh("tenure run one two -n -- echo ran").exited);
  expect(busy).toMatchObject({ code: 1, stdout: "" });
  await using wrapper = sh(
    `exec tenure run two one two -- sh -c 'echo "$TENURE_LOCK up $TENURE_FENCING_TOKEN 0"; cat'`,
  );
  const { token } = await started(wrapper);
  for (const name of ["one", "two"]) expect(await client.checkToken(name, token)).toBe(true);
  wrapper.child.stdin.end();
  expect(await wrapper.exited).toMatchObject({ code: 0, stdout: expect.stringMatching(/^two up/) });
});

describe("flock's flags, while a reader holds the lock:", () => {
  test.for([
    ["-xn NAME -- echo ran", 1, /^$/],
    ["-s -e --nb NAME -- echo ran", 1, /^$/],
    ["-s --exclusive --nonblocking NAME -- echo ran", 1, /^$/],
    ["-x -s -o NAME -c 'echo ran | cat'", 0, /^$/],
    ["--timeout 0.1 -E 7 NAME --command 'echo ran'", 7, /^$/],
    ["-w.1 --verbose NAME -- echo ran", 1, /^tenure: /],
    ["--verbose --close -snc 'echo ran' NAME", 0, /getting the lock took [\d.]+ seconds/],
    ["-F NAME -- echo ran", 64, /must stay, to renew/],
    ["-u NAME", 64, /released when its command ends/],
    ["-n 9", 64, /not by a file descriptor/],
    ["NAME python3 -c 'print(1)'", 64, /-c takes one name/],
    ["NAME ls -l", 64, /then "--"/],
    ["NAME df -h", 64, /then "--"/],
    ["a b --once-per 1h -- echo ran", 64, /--once-per takes one/],
    ["a npm start -- --port 1", 127, /taken as names of locks: "a", "npm", "start"/],
  ])("%s", async ([line, code, message]) => {
    const running = () => sh(`tenure run ${line.replace("NAME", "flock")}`).exited;
    const result = await client.withLock("flock", { mode: "shared" }, running);
    expect(result).toMatchObject({ code, stdout: code ? "" : "ran\n", stderr: expect.stringMatching(message) });
  });
});

describe("the true cause is named for", () => {
  test.for([
    ["#!/bin/sh\r\necho ran\r\n", /CRLF/],
    ["#!/bin/sh -e\r\necho ran\r\n", /CRLF/],
    ["#!/usr/bin/env sh\r\necho ran\r\n", /CRLF/],
    ["echo ran\r\n", /CRLF/],
    ["\ufeff#!/bin/sh\necho ran\n", /byte order mark/],
    ["#!/no/such/python\n", /interpreter "\/no\/such\/python", which does not exist/],
  ])("the script %j", async ([text, message]) => {
    const cwd = temporaryDirectory();
    writeFileSync(join(cwd, "job"), text, { mode: 0o755 });
    const result = await sh('PATH="$PATH:$PWD" tenure run cause -- job', { cwd }).exited;
    expect(result).toMatchObject({ code: 126, stdout: "", stderr: expect.stringMatching(message) });
  });

  test.for([
    ["cause -- ./plain", 126, /not executable/],
    ["cause -- plain", 127, /write ".\/plain"/],
    ["cause -- ./link", 127, /link to a file that does not exist/],
    ["cause -- 'echo ran'", 127, /with -c/],
    ["cause -- true\r", 127, /carriage return/],
    ["cause -- cat plain\r", 1, /last argument ends with a carriage return/],
    ["cause -c true -w 5\r", 64, /argument ends with a carriage return/],
    ["cause\r -- true", 64, /name "cause\\r" ends with a carriage return/],
  ])("%j", async ([line, code, message]) => {
    const cwd = temporaryDirectory();
    writeFileSync(join(cwd, "plain"), "");
    symlinkSync("nowhere", join(cwd, "link"));
    expect(await sh(`tenure run ${line}`, { cwd }).exited).toMatchObject({
      code,
      stderr: expect.stringMatching(message),
    });
  });
});
