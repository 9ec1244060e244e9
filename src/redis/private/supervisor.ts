import { chmodSync, mkdirSync, statSync } from "node:fs";
import type { Server } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../telemetry/log.js";
import type { RedisTarget } from "../url.js";
import { findRedisBinary } from "./binary.js";
import { lockWorkingDirectory } from "./directory-lock.js";
import { RedisProcess, SOCKET } from "./process.js";

/** The least time from one start to the next, so that a Redis that cannot run does not spin. */
const START_INTERVAL_MS = 500;

/** A Redis that belongs to this coordinator alone, and is started again whenever it ends. */
export class PrivateRedis {
  readonly target: RedisTarget = { topology: { kind: "single", address: { path: SOCKET } }, login: { db: 0 } };
  readonly #stopping = new AbortController();
  #process: RedisProcess | undefined;

  private constructor(
    private readonly binary: string,
    private readonly directoryLock: Server,
    private readonly log: Log,
  ) {}

  /**
   * Changes this process's working directory. A socket's path holds only about 100 bytes, so only a relative one works
   * in a data directory of any depth. Resolve paths that the user gave before calling this.
   */
  static async start(dataDirectory: string, log: Log): Promise<PrivateRedis> {
    const binary = findRedisBinary();
    let redis: PrivateRedis | undefined;
    try {
      enterPrivateDirectory(join(dataDirectory, "private-redis"));
      redis = new PrivateRedis(binary, await lockWorkingDirectory(), log.child({ dataDirectory }));
      await redis.#launch();
    } catch (error) {
      await redis?.stop();
      throw new Error(`cannot use the data directory ${dataDirectory}: ${(error as Error).message}`);
    }
    void redis.#keepRunning();
    return redis;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#process?.stop();
    this.directoryLock.close();
  }

  async #launch(): Promise<void> {
    this.#process = new RedisProcess(this.binary, this.directoryLock, this.log);
    await this.#process.ready;
    this.log.info({ redisPid: this.#process.pid }, "the private Redis is running");
  }

  async #keepRunning(): Promise<void> {
    const { signal } = this.#stopping;
    let startedAt = Number.NEGATIVE_INFINITY;
    for (;;) {
      const cause = await this.#process?.ended;
      if (signal.aborted) return;
      this.log.warn({ cause }, "the private Redis ended");
      await sleep(Math.max(0, startedAt + START_INTERVAL_MS - performance.now()), undefined, { ref: false });
      if (signal.aborted) return;
      startedAt = performance.now();
      await this.#launch().catch((error) => this.log.error({ cause: error.message }, "the private Redis cannot start"));
    }
  }
}

/** Redis has no password here: the directory's mode is what keeps other users out. */
function enterPrivateDirectory(directory: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  process.chdir(directory);
  if (statSync(".").uid !== process.geteuid?.()) throw new Error("it belongs to another user");
  chmodSync(".", 0o700);
}
