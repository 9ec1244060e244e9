// The processes that a measure runs on, and what they cost.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Coordinator } from "../support/coordinator.mjs";
import { Process, temporaryDirectory } from "../support/process.mjs";
import { initialise, RedisServer } from "../support/redis.mjs";
import { startEtcd, startZooKeeper } from "./peers/servers.mjs";

export const TTL_MS = 10_000;

/** Starts each server when it is first needed. */
export class Rig {
  #started = [];
  #borrowed = [];
  #tenure;
  #peers;

  /** One Redis, which the libraries use too, and one coordinator. */
  tenure() {
    this.#tenure ??= this.#startTenure();
    return this.#tenure;
  }

  /** The addresses of everything. */
  peers() {
    this.#peers ??= this.#startPeers();
    return this.#peers;
  }

  /** A coordinator that has done nothing yet: on the shared Redis, a given one or a private one. */
  async coordinator({ privately = false, redis } = {}) {
    const store = privately
      ? { args: ["--data-dir", temporaryDirectory()] }
      : { redis: redis ?? (await this.tenure()).redis };
    return this.borrow(await Coordinator.start({ ...store, maxTtl: `${TTL_MS}ms` }));
  }

  /** Has a process stopped when the measure ends. */
  borrow(stoppable) {
    this.#borrowed.push(stoppable);
    return stoppable;
  }

  async giveBack() {
    for (const each of this.#borrowed.splice(0).reverse()) await each.stop();
  }

  async stop() {
    for (const server of this.#started.reverse()) await server.stop();
  }

  async #startPeers() {
    const [{ address, redisUrl }, etcd, zooKeeper] = await Promise.all([this.tenure(), startEtcd(), startZooKeeper()]);
    const bare = startWorker("floor", { redisUrl });
    this.#started.push(etcd, zooKeeper, bare);
    const [, floor] = await bare.waitFor(/listening on (\S+)/);
    const peers = { address, redisUrl, floor, etcd: etcd.address, zooKeeper: zooKeeper.address };
    // Compilers need longer than one round's warm-up to bring these servers to their speed.
    const work = { work: "cycles", names: 64, clients: 64, warmUpMs: 8_000, durationMs: 1 };
    for (const contender of ["Tenure", "the floor", "ZooKeeper"])
      await resultOf(startWorker("locks", { ...peers, ...work, contender }));
    return peers;
  }

  async #startTenure() {
    const redis = await RedisServer.start();
    await initialise(redis.url);
    const coordinator = await Coordinator.start({ redis, maxTtl: `${TTL_MS}ms` });
    this.#started.push(redis, coordinator);
    return { redis, coordinator, redisUrl: redis.url, address: coordinator.address };
  }
}

export function startWorker(file, settings, flags = []) {
  const input = JSON.stringify({ ttlMs: TTL_MS, ...settings });
  return new Process(process.execPath, [...flags, join(import.meta.dirname, "workers", `${file}.mjs`), input]);
}

/** Starts a worker that runs until it is stopped. `tally()` asks for its counts. */
export function startCounting(file, settings) {
  const worker = startWorker(file, settings);
  worker.tally = async () => {
    const label = randomUUID();
    worker.child.stdin.write(`${label}\n`);
    return JSON.parse((await worker.waitFor(new RegExp(`^${label} (.*)\n`, "m")))[1]);
  };
  return worker;
}

/** Waits for a worker's end, and returns its last line. */
export async function resultOf(worker) {
  const { code, stdout, stderr } = await worker.exited;
  if (code !== 0) throw new Error(`${worker.child.spawnargs.slice(1).join(" ")} failed:\n${stderr}`);
  return JSON.parse(stdout.trim().split("\n").at(-1));
}

/** Returns a function that gives the CPU time, in µs, that each server has used since. Linux counts it in steps of 10 ms. */
export function meterCpu(servers) {
  const read = ({ process }) => {
    const fields = readFileSync(`/proc/${process.pid}/stat`, "latin1").split(") ")[1].split(" ");
    return (Number(fields[11]) + Number(fields[12])) * 10_000;
  };
  const before = Object.values(servers).map(read);
  return () =>
    Object.fromEntries(Object.entries(servers).map(([name, server], index) => [name, read(server) - before[index]]));
}

async function readScripts(redis) {
  const [, calls, us] = /cmdstat_evalsha:calls=(\d+),usec=(\d+)/.exec(await redis.call("INFO", "commandstats"));
  return { calls: Number(calls), us: Number(us), at: performance.now() };
}

/** The scripts that Redis runs during `task`, and its time in them. */
export async function meterScripts(redis, task) {
  const before = await readScripts(redis);
  await task();
  const after = await readScripts(redis);
  return { calls: after.calls - before.calls, us: after.us - before.us, seconds: (after.at - before.at) / 1_000 };
}

export function peakMemoryMiB({ process }) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${process.pid}/status`, "latin1"))[1]) / 1_024;
}
