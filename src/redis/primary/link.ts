import type { Redis } from "ioredis";
import { describeFailure, infoField, openConnection } from "../connection.js";
import type { Login } from "../url.js";
import type { Primary } from "./locator.js";

const COMMAND_TIMEOUT_MS = 2_000;
const RESUBSCRIBE_MS = 500;

export interface Subscription {
  channel: string;
  listener(message: string): void;
}

/** The connections to one named primary: one for scripts, and one for hints. */
export class PrimaryLink {
  #commands: Promise<Redis> | undefined;
  #subscriber: Redis | undefined;
  #closed = false;

  constructor(
    private readonly login: Login,
    readonly primary: Primary,
    subscription: Subscription | undefined,
  ) {
    if (subscription) void this.#subscribe(subscription);
  }

  async run<Result>(task: (redis: Redis) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw new Error("the connection to Redis has been closed");
    this.#commands ??= this.#connect();
    const commands = this.#commands;
    let redis: Redis | undefined;
    try {
      redis = await commands;
      return await task(redis);
    } catch (error) {
      // A refusal by Redis concerns one namespace. After anything else the connection may be dark.
      if ((error as Error).name !== "ReplyError") {
        redis?.disconnect();
        if (this.#commands === commands) this.#commands = undefined;
      }
      throw redis ? describeFailure(this.primary.address, error) : error;
    }
  }

  /** Scripts in flight reject. */
  close(): void {
    this.#closed = true;
    this.#subscriber?.disconnect();
    this.#commands?.then((redis) => redis.disconnect()).catch(() => {});
  }

  async #connect(): Promise<Redis> {
    const { address, runId } = this.primary;
    const redis = await openConnection(this.login, address, COMMAND_TIMEOUT_MS);
    const connecting = this.#commands;
    redis.once("end", () => {
      if (this.#commands === connecting) this.#commands = undefined;
    });
    try {
      if (infoField(await redis.info("server"), "run_id") !== runId) throw new Error("it has been replaced");
      return redis;
    } catch (error) {
      redis.disconnect();
      throw describeFailure(address, error);
    }
  }

  /** A lost hint only delays a grant until the next sweep, so failures here are retried and never reported. */
  async #subscribe(subscription: Subscription): Promise<void> {
    if (this.#closed) return;
    try {
      const redis = await openConnection(this.login, this.primary.address, COMMAND_TIMEOUT_MS);
      this.#subscriber = redis;
      const ended = new Promise((resolve) => redis.once("end", resolve));
      redis.on("message", (_channel, message) => subscription.listener(message));
      await redis.subscribe(subscription.channel);
      if (!this.#closed) await ended;
    } catch {
      // Tried again below.
    }
    this.#subscriber?.disconnect();
    setTimeout(() => this.#subscribe(subscription), RESUBSCRIBE_MS).unref();
  }
}
