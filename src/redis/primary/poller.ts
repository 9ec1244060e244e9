import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { describeFailure, openConnection } from "../connection.js";
import { SILENCE_MS } from "../constants.js";
import { type Address, describeAddress, type Login } from "../url.js";

/** An answer counts for this long after it was asked for. */
const ANSWER_LIFETIME_MS = SILENCE_MS;
export const POLL_INTERVAL_MS = 200;
/** A server that has gone silent is waited for this long, as a plain client would. It is half of the default TTL. */
export const STALL_MS = 5_000;
export const TIMED_OUT = /timed out|ETIMEDOUT/;
/** For each step of connecting. With TLS, a distant server needs several round trips. */
export const CONNECT_TIMEOUT_MS = 2_000;

export interface Question<Answer> {
  login: Login;
  /** Asks only this often, and on a new connection each time. */
  reconnectEveryMs?: number;
  ask(redis: Redis, address: Address): Promise<Answer>;
  /** The part of an answer whose change ends a primary's term. */
  fingerprint(answer: Answer): string;
}

export interface Observation<Answer> {
  answer: Answer;
  /** Since when every answer has had this fingerprint, with no gap. */
  since: number;
}

/** Asks one server one question, over and over. */
export class Poller<Answer> {
  /** Of the last attempt. */
  failure: Error | undefined;
  /** When the connection that gave the latest answer was asked for. */
  connectedAt = Number.NEGATIVE_INFINITY;
  #dialledAt = 0;
  #observation: Observation<Answer> | undefined;
  #askedAt = Number.NEGATIVE_INFINITY;
  #redis: Redis | undefined;
  #stopped = false;

  constructor(
    readonly address: Address,
    private readonly question: Question<Answer>,
    private readonly onSettled: () => void,
  ) {
    void this.#loop();
  }

  get fresh(): Observation<Answer> | undefined {
    return performance.now() - this.#askedAt < ANSWER_LIFETIME_MS ? this.#observation : undefined;
  }

  /** However old. */
  get latest(): Answer | undefined {
    return this.#observation?.answer;
  }

  /** No answer now, but no reason to doubt that one will come. */
  get pending(): boolean {
    if (this.fresh) return false;
    return !this.failure || (TIMED_OUT.test(this.failure.message) && performance.now() - this.#askedAt < STALL_MS);
  }

  stop(): void {
    this.#stopped = true;
    this.#disconnect();
  }

  /** Forgets the last answer, and leaves the connection once `farewell` has been tried on it. */
  hangUp(farewell: (redis: Redis) => Promise<unknown>): void {
    const redis = this.#redis;
    this.#redis = this.#observation = undefined;
    if (redis) Promise.allSettled([farewell(redis)]).then(() => redis.disconnect());
  }

  async #loop(): Promise<void> {
    const { reconnectEveryMs } = this.question;
    while (!this.#stopped) {
      const startedAt = performance.now();
      try {
        await this.#ask();
      } catch (error) {
        this.failure = error as Error;
      }
      if (this.failure || reconnectEveryMs || this.#stopped) this.#disconnect();
      if (this.#stopped) return;
      this.onSettled();
      const leftMs = startedAt + (reconnectEveryMs ?? POLL_INTERVAL_MS) - performance.now();
      await sleep(Math.max(0, leftMs), undefined, { ref: !reconnectEveryMs });
    }
  }

  async #ask(): Promise<void> {
    if (this.#redis?.status !== "ready") {
      this.#dialledAt = performance.now();
      this.#redis = await openConnection(this.question.login, this.address, CONNECT_TIMEOUT_MS, ANSWER_LIFETIME_MS);
    }
    const [redis, askedAt] = [this.#redis, performance.now()];
    try {
      const answer = await this.question.ask(redis, this.address);
      if (redis === this.#redis) this.#record(answer, askedAt);
    } catch (error) {
      throw describeFailure(this.address, error);
    }
  }

  #record(answer: Answer, askedAt: number): void {
    const last = this.failure ? undefined : this.fresh;
    const unbroken = last && this.question.fingerprint(last.answer) === this.question.fingerprint(answer);
    this.#observation = { answer, since: unbroken ? last.since : performance.now() };
    this.#askedAt = askedAt;
    this.connectedAt = this.#dialledAt;
    this.failure = undefined;
  }

  #disconnect(): void {
    this.#redis?.disconnect();
    this.#redis = undefined;
  }
}

/** Pollers for a set of servers that changes as they tell of each other. */
export class PollerSet<Answer> {
  readonly #pollers = new Map<string, Poller<Answer>>();

  constructor(
    private readonly question: Question<Answer>,
    private readonly onSettled: () => void,
  ) {}

  get pending(): boolean {
    return [...this.#pollers.values()].some((poller) => poller.pending);
  }

  get fresh(): Observation<Answer>[] {
    return [...this.#pollers.values()].flatMap((poller) => poller.fresh ?? []);
  }

  get failures(): string[] {
    return [...this.#pollers.values()].flatMap((poller) => poller.failure?.message ?? []);
  }

  at(address: Address): Poller<Answer> | undefined {
    return this.#pollers.get(describeAddress(address));
  }

  /** Polls these, and no others. */
  pollOnly(addresses: Address[]): void {
    const wanted = new Map(addresses.map((address) => [describeAddress(address), address]));
    for (const [key, poller] of this.#pollers) {
      if (wanted.has(key)) continue;
      poller.stop();
      this.#pollers.delete(key);
    }
    for (const [key, address] of wanted) {
      if (!this.#pollers.has(key)) this.#pollers.set(key, new Poller(address, this.question, this.onSettled));
    }
  }
}
