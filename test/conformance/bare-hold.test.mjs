// Runs the very code of docs/bare-client.md.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect } from "vitest";
import { Process, ROOT, temporaryDirectory } from "../support/process.mjs";
import { enqueue, eventually, sceneTests } from "../support/scene.mjs";
import { chosenSdks } from "./sdks.mjs";

/** As the page's example asks for. */
const TTL = 2_000;
const TOOLS = join(ROOT, "clients/python/.venv/bin");

describe.runIf(chosenSdks().includes("python"))("the bare client", () => {
  // It has only the default namespace, so the tests take turns.
  const test = sceneTests({ atOnce: 1 });
  const env = { ...process.env, PATH: `${TOOLS}:${process.env.PATH}`, PYTHONPATH: "" };
  let cwd;

  beforeAll(() => {
    cwd = temporaryDirectory();
    const page = readFileSync(join(ROOT, "docs/bare-client.md"), "utf8");
    const [generate, client, example] = [...page.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, code]) => code);
    cpSync(join(ROOT, "proto"), join(cwd, "proto"), { recursive: true });
    execFileSync("sh", ["-c", generate], { cwd, env });
    writeFileSync(join(cwd, "hold.py"), client);
    writeFileSync(join(cwd, "example.py"), example);
  });

  async function setUp(scene) {
    scene.namespace = "default";
    const [relay, rival] = [await scene.relay(), await scene.client()];
    const start = () => scene.own(new Process(join(TOOLS, "python"), ["example.py", relay.address], { cwd, env }));
    return { relay, rival, start };
  }

  const queued = (rival) => eventually(async () => expect((await rival.inspect("report")).waiters).toBe(1));

  test("waits its turn, holds past its TTL, and releases", async (scene) => {
    const { rival, start } = await setUp(scene);
    const first = await rival.acquire("report");
    const bare = start();
    await queued(rival);
    await sleep(1.5 * TTL);
    expect(bare.stdout).toBe("");
    await first.release();
    const token = BigInt((await bare.waitFor(/page 0 with token (\d+)\n/))[1]);
    await bare.waitFor(/page 60 /);
    expect([token > first.token, await rival.checkToken("report", token)]).toEqual([true, true]);
    expect(await bare.exited).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining("page 99 ") });
    expect(await rival.tryAcquire("report")).not.toBeNull();
  });

  test("stops work before the next grant when its path goes dark", async (scene) => {
    const { relay, rival, start } = await setUp(scene);
    const bare = start();
    await bare.waitFor(/page 15 /);
    const waiter = await enqueue(rival, "report");
    relay.discard();
    await waiter.granted;
    const doneByThen = bare.stdout;
    expect(await bare.exited).toMatchObject({
      code: 1,
      stdout: doneByThen,
      stderr: expect.stringContaining("not renewed in time"),
    });
  });

  test("is not replaced before its deadline when its connection breaks while it is stopped", async (scene) => {
    const { relay, rival, start } = await setUp(scene);
    const bare = start();
    await bare.waitFor(/page 0 /);
    const waiter = await enqueue(rival, "report");
    bare.signal("SIGSTOP");
    const endsAt = Date.now() + (await rival.inspect("report")).holders[0].timeLeftMs;
    relay.reset();
    await waiter.granted;
    expect(Date.now()).toBeGreaterThanOrEqual(endsAt - 1);
  });

  test("starts no work on a grant that arrives late", async (scene) => {
    const { relay, rival, start } = await setUp(scene);
    const first = await rival.acquire("report");
    const bare = start();
    await queued(rival);
    const thawed = relay.stall(1.5 * TTL);
    await first.release();
    await thawed;
    expect(await bare.exited).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("is not held") });
  });

  test("stops work when its lock is revoked", async (scene) => {
    const { rival, start } = await setUp(scene);
    const bare = start();
    await bare.waitFor(/page 0 /);
    await rival.revoke("report");
    expect(await bare.exited).toMatchObject({ code: 1, stderr: expect.stringContaining("revoked") });
  });
});
