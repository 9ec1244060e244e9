import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { describeFailure, infoField, openConnection } from "../connection.js";
import { HINT_CHANNEL } from "../constants.js";
import type { Login } from "../url.js";
import type { Primary } from "./locator.js";
import { CONNECT_TIMEOUT_MS, STALL_MS } from "./poller.js";
import { ReplicatedWrites } from "./replicated-writes.js";

/** After this long with no answer, either Redis has stalled or the connection has gone dark. */
const SUSPECT_MS = 1_000;
/** When a stall ends, Redis answers all its connections at about the same time. */
const CATCH_UP_MS = 500;
const RESUBSCRIBE_MS = 500;

export interface Subscription {
  channel: string;
  listener(message: string): void;
}

/** A connection to one server that is opened when it is needed, and again after it has failed. */
class Connection {
  #redis: Promise<Redis> | undefined;
  #closed = false;
  #underWay = 0;
  /** Since when an answer has been owed and none has come. */
  #silentSince = 0;
  #probing = false;

  constructor(
    private readonly login: Login,
    private readonly primary: Primary,
  ) {}

  async run<Result>(task: (redis: Redis) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw new Error("the connection to Redis has been closed");
    this.#redis ??= this.#connect();
    const connecting = this.#redis;
    let redis: Redis | undefined;
    if (this.#underWay++ === 0) this.#silentSince = performance.now();
    try {
      redis = await connecting;
      return await task(redis);
    } catch (error) {
      // A refusal by Redis concerns one namespace. After anything else the connection may be dark.
      if ((error as Error).name !== "ReplyError") {
        redis?.disconnect();
        if (this.#redis === connecting) this.#redis = undefined;
      }
      throw redis ? describeFailure(this.primary.address, error) : error;
    } finally {
      this.#underWay--;
      this.#silentSince = performance.now();
    }
  }

  /** Fails what is under way if Redis answers on another connection, and still not on this one. */
  async dropIfDark(): Promise<void> {
    const [connecting, since] = [this.#redis, this.#silentSince];
    if (this.#probing || this.#underWay === 0 || performance.now() - since < SUSPECT_MS) return;
    this.#probing = true;
    try {
      const other = await openConnection(this.login, this.primary.address, CONNECT_TIMEOUT_MS, STALL_MS);
      // A pause of writes holds this up too.
      await other.publish(HINT_CHANNEL, "").finally(() => other.disconnect());
      await sleep(CATCH_UP_MS, undefined, { ref: false });
      if (this.#silentSince === since) (await connecting)?.disconnect();
    } catch {
      await sleep(SUSPECT_MS, undefined, { ref: false });
    }
    this.#probing = false;
  }

  close(): void {
    this.#closed = true;
    this.#redis?.then((redis) => redis.disconnect()).catch(() => {});
  }

  async #connect(): Promise<Redis> {
    const { address, runId } = this.primary;
    const redis = await openConnection(this.login, address, CONNECT_TIMEOUT_MS, STALL_MS);
    const connecting = this.#redis;
    redis.once("end", () => {
      if (this.#redis === connecting) this.#redis = undefined;
    });
    try {
      if (infoField(await redis.info("server"), "run_id") !== runId) throw new Error("it has been replaced");
      return redis;
    } catch (error) {
      redis.disconnect();
      throw describeFailure(address, error);
    }
  }
}

/** The connections to one named primary: one for scripts, one for those that wait for replicas, and one for hints. */
export class PrimaryLink {
  readonly #scripts: Connection;
  readonly #waits: Connection;
  readonly #replicated: ReplicatedWrites;
  #subscriber: Redis | undefined;
  #closed = false;

  constructor(
    private readonly login: Login,
    readonly primary: Primary,
    subscription: Subscription | undefined,
  ) {
    this.#scripts = new Connection(login, primary);
    this.#waits = new Connection(login, primary);
    this.#replicated = new ReplicatedWrites(this.#waits);
    if (subscription) void this.subscribe(subscription);
  }

  /** With `replicas`, it resolves once that many have the write, or have had their time. */
  run(task: (redis: Redis) => Promise<unknown>, replicas = 0): Promise<unknown> {
    return replicas > 0 ? this.#replicated.run(task, replicas) : this.#scripts.run(task);
  }

  /** Call it a few times a second. */
  review(): void {
    void this.#scripts.dropIfDark();
    void this.#waits.dropIfDark();
  }

  /** Scripts in flight reject. */
  close(): void {
    this.#closed = true;
    this.#subscriber?.disconnect();
    this.#scripts.close();
    this.#waits.close();
  }

  /** A lost hint only delays a grant until the next sweep, so failures here are retried and never reported. */
  async subscribe(subscription: Subscription): Promise<void> {
    if (this.#closed) return;
    try {
      const redis = await openConnection(this.login, this.primary.address, CONNECT_TIMEOUT_MS);
      this.#subscriber = redis;
      const ended = new Promise((resolve) => redis.once("end", resolve));
      redis.on("message", (_channel, message) => subscription.listener(message));
      await redis.subscribe(subscription.channel);
      if (!this.#closed) await ended;
    } catch {
      // Tried again below.
    }
    this.#subscriber?.disconnect();
    setTimeout(() => this.subscribe(subscription), RESUBSCRIBE_MS).unref();
  }
}
