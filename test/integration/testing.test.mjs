import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { connect } from "../../dist/clients/typescript/index.js";
import { startServer } from "../../dist/src/testing/index.js";
import { Process, ROOT, temporaryDirectory } from "../support/process.mjs";
import { eventually } from "../support/scene.mjs";
import { watchServer } from "../support/socket.mjs";

function userTest(body, env) {
  const TMPDIR = temporaryDirectory();
  const script = `require("tenure/testing").startServer().then(async (server) => { ${body} })`;
  const options = { cwd: ROOT, detached: true, env: { ...process.env, TMPDIR, ...env } };
  return { TMPDIR, user: new Process(process.execPath, ["-e", script], options) };
}

describe.concurrent("tenure/testing", () => {
  test("servers grant at once, and share nothing", async () => {
    await using first = await startServer();
    await using second = await startServer({ maxTtlMs: 60_000 });
    await using one = await connect({ address: first.address });
    await using other = await connect({ address: second.address, ttlMs: 60_000 });
    expect(await one.tryAcquire("job")).toMatchObject({ held: true });
    expect(await other.tryAcquire("job")).toMatchObject({ held: true });
  });

  test("a server that cannot start says why", async () => {
    await expect(startServer({ maxTtlMs: 1 })).rejects.toThrow(/from 500ms to 1h/);
  });

  test("stop removes the files before it resolves, is safe twice, and TENURE_REDIS is ignored", async () => {
    const body = "await server.stop(); console.log(JSON.stringify(fs.readdirSync(os.tmpdir()))); await server.stop()";
    const { user } = userTest(body, { TENURE_REDIS: "not a URL" });
    expect(await user.exited).toMatchObject({ code: 0, stdout: "[]\n", stderr: "" });
  });

  test("a forgotten server lets the process end, and cleans up", async ({ expect }) => {
    const { TMPDIR, user } = userTest("");
    expect((await user.exited).code).toBe(0);
    await eventually(() => expect(readdirSync(TMPDIR)).toEqual([]), { timeout: 20_000 });
  });

  test("nothing is left when the test's process group is killed", async ({ expect }) => {
    const { TMPDIR, user } = userTest("console.log(server.address); process.stdin.resume()");
    const [, port] = await user.waitFor(/:(\d+)\n/);
    const coordinator = await watchServer(Number(port), "127.0.0.1");
    const redis = await watchServer(join(TMPDIR, readdirSync(TMPDIR)[0], "private-redis/redis.sock"));
    process.kill(-user.pid, "SIGKILL");
    await Promise.all([coordinator.closed, redis.closed]);
    await eventually(() => expect(readdirSync(TMPDIR)).toEqual([]), { timeout: 20_000 });
  });
});
