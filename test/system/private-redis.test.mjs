import { chmodSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { describe, expect, test } from "vitest";
import { connect } from "../../dist/clients/typescript/index.js";
import { Coordinator } from "../support/coordinator.mjs";
import { temporaryDirectory, tenure } from "../support/process.mjs";
import { eventually } from "../support/scene.mjs";
import { watchServer } from "../support/socket.mjs";

const LISTENING = /^listening on (.+)\n/m;
const socketIn = (directory) => join(directory, "private-redis/redis.sock");
const serve = (directory, options) => tenure(["serve", "--listen", "127.0.0.1:0", "--data-dir", directory], options);
const redisPid = async (server) => Number((await server.waitFor(/"redisPid":(\d+)/))[1]);

async function tokenFrom(server) {
  const [, address] = await server.waitFor(LISTENING);
  await using client = await connect({ address });
  await using lock = await client.acquire("job", { waitMs: 0 });
  return lock.token;
}

describe.concurrent("the private Redis", () => {
  test("grants at once in a deep directory with an odd name, and tokens rise across a restart", async () => {
    const directory = join(temporaryDirectory(), "deep".repeat(40), `a b'"$(x)\\;é\n--port 1`);
    await using first = serve(directory);
    const token = await tokenFrom(first);
    expect((await first.stop("SIGTERM")).code).toBe(0);
    await using second = serve(directory);
    expect(await tokenFrom(second)).toBeGreaterThan(token);
  });

  test("lives under the home directory by default, syncs every write, and is closed to other users", async () => {
    const [HOME, cwd] = [temporaryDirectory(), temporaryDirectory()];
    const directory = join(HOME, ".local/state/tenure");
    mkdirSync(join(directory, "private-redis"), { recursive: true, mode: 0o755 });
    await using server = tenure(["serve", "--listen", "127.0.0.1:0"], { cwd, env: { ...process.env, HOME } });
    await server.waitFor(LISTENING);
    const redis = new Redis({ path: socketIn(directory), protocol: 2 });
    const setting = async (name) => (await redis.config("GET", name))[1];
    const settings = await Promise.all(["appendonly", "appendfsync", "port"].map(setting));
    redis.disconnect();
    expect(settings).toEqual(["yes", "always", "0"]);
    expect(statSync(join(directory, "private-redis")).mode & 0o777).toBe(0o700);
    expect(readdirSync(cwd)).toEqual([]);
  });

  test("dies with a killed coordinator, and the next one finds the lock still held", async () => {
    const directory = temporaryDirectory();
    await using coordinator = await Coordinator.start({ maxTtl: "30s", args: ["--data-dir", directory] });
    await using holder = await connect({ address: coordinator.address, ttlMs: 30_000, dropGraceMs: 30_000 });
    const lock = await holder.acquire("job");
    const redis = await watchServer(socketIn(directory));
    await coordinator.stop("SIGKILL");
    await redis.closed;
    await coordinator.restart();
    await using rival = await connect({ address: coordinator.address });
    await expect(rival.acquire("job", { waitMs: 0 })).rejects.toMatchObject({ name: "LockBusyError" });
    expect(lock.held).toBe(true);
  });

  test("restarts when killed, and holders keep their locks and tokens", async ({ expect }) => {
    await using server = serve(temporaryDirectory());
    const [, address] = await server.waitFor(LISTENING);
    await using holder = await connect({ address, ttlMs: 30_000 });
    await using rival = await connect({ address });
    const lock = await holder.acquire("job");
    process.kill(await redisPid(server), "SIGKILL");
    await server.waitFor(/Redis ended.*Redis is running/s);
    const queued = {};
    const next = rival.acquire("job", { onQueued: (status) => Object.assign(queued, { status }) });
    await eventually(() => expect(queued.status).toEqual({ position: 1, recoveryMs: 0 }), { timeout: 20_000 });
    expect(lock.held).toBe(true);
    await lock.release();
    expect((await next).token).toBeGreaterThan(lock.token);
  });

  test("is spared by a Ctrl-C to the process group until the drain is over", async () => {
    await using server = serve(temporaryDirectory(), {
      detached: true,
      env: { ...process.env, TENURE_LOG_LEVEL: "debug" },
    });
    await tokenFrom(server);
    process.kill(-server.pid, "SIGINT");
    const { code, stderr } = await server.exited;
    expect(code).toBe(0);
    expect(stderr).toMatch(/draining.*Received SIGTERM/s);
    expect(stderr).not.toMatch(/Received SIGINT|Redis ended/);
  });

  test("serves one of several coordinators that race for a crashed one's directory", async () => {
    const directory = temporaryDirectory();
    await using crashed = serve(directory);
    await crashed.waitFor(LISTENING);
    await crashed.stop("SIGKILL");
    const racers = Array.from({ length: 4 }, () => serve(directory));
    const outcomes = await Promise.allSettled(racers.map((racer) => racer.waitFor(LISTENING)));
    const winners = racers.filter((_, index) => outcomes[index].status === "fulfilled");
    expect(winners).toHaveLength(1);
    await using winner = winners[0];
    for (const loser of racers.filter((racer) => racer !== winner)) {
      const stderr = expect.stringContaining(`in use by another \`tenure serve\` (process ${winner.pid})`);
      expect(await loser.exited).toMatchObject({ code: 69, stderr });
    }
    expect(await tokenFrom(winner)).toBeGreaterThan(0n);
  });

  test("keeps the directory taken until Redis itself is gone", async () => {
    const directory = temporaryDirectory();
    await using first = serve(directory);
    await first.waitFor(LISTENING);
    const group = -(await redisPid(first));
    process.kill(group, "SIGSTOP");
    try {
      await first.stop("SIGKILL");
      await using second = serve(directory);
      await expect(second.waitFor(LISTENING)).rejects.toThrow(/in use by another/);
    } finally {
      process.kill(group, "SIGKILL");
    }
  });

  test("reports damaged data, and leaves it alone", async () => {
    const directory = temporaryDirectory();
    const manifest = join(directory, "private-redis/appendonlydir/appendonly.aof.manifest");
    mkdirSync(join(manifest, ".."), { recursive: true });
    writeFileSync(manifest, "damaged\n");
    expect(await serve(directory).exited).toMatchObject({ code: 69, stderr: expect.stringMatching(/manifest/) });
    expect(statSync(manifest).size).toBe(8);
  });

  test("says how to get Redis when PATH has none, or only an old one", async () => {
    const PATH = temporaryDirectory();
    const directory = join(PATH, "data");
    const missing = await serve(directory, { env: { PATH } }).exited;
    expect(missing).toMatchObject({ code: 69, stderr: expect.stringMatching(/apt-get install.*without root/s) });
    writeFileSync(join(PATH, "redis-server"), "#!/bin/sh\necho Redis server v=6.0.16\n");
    chmodSync(join(PATH, "redis-server"), 0o755);
    expect((await serve(directory, { env: { PATH } }).exited).stderr).toContain("redis-server is version 6.0.16");
    expect(existsSync(directory)).toBe(false);
  });
});
