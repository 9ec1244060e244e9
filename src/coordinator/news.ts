import type { Clock } from "./clock.js";
import { EarliestTimer } from "./earliest-timer.js";

/** A log that keeps growing is read this often, and not once for each change. */
const LEAST_GAP_MS = 25;

/** A namespace's logs: of the jobs that have changed, and of watched locks. See lua/store/news.lua. */
export type Topic = "jobs" | "watches";

/** Passes Redis's hints that a log has news on to those who read it. A hint can be lost. */
export class News {
  readonly #listeners = new Map<string, Set<Listener>>();

  constructor(private readonly clock: Clock) {}

  listen(namespace: string, topic: Topic): Listener {
    const hint = `${namespace} ${topic}`;
    const listeners = this.#listeners.get(hint) ?? new Set();
    const listener = new Listener(this.clock, () => {
      listeners.delete(listener);
      if (listeners.size === 0) this.#listeners.delete(hint);
    });
    this.#listeners.set(hint, listeners.add(listener));
    return listener;
  }

  /** Any other kind of hint is ignored. */
  take(hint: string): void {
    for (const listener of this.#listeners.get(hint) ?? []) listener.hear();
  }

  wakeAll(): void {
    for (const hint of this.#listeners.keys()) this.take(hint);
  }
}

/** Says when to read one log again. */
export class Listener {
  #heard = false;
  #readAt: number;
  #timer: EarliestTimer | undefined;

  constructor(
    private readonly clock: Clock,
    readonly close: () => void,
  ) {
    this.#readAt = clock.now();
  }

  /** Resolves when there is news, or after `mostMs`. A hint that came during the last read counts. */
  next(mostMs: number): Promise<void> {
    return new Promise((resolve) => {
      this.#timer = new EarliestTimer(this.clock, () => {
        this.#timer = undefined;
        this.#heard = false;
        this.#readAt = this.clock.now();
        resolve();
      });
      this.#timer.within(mostMs);
      if (this.#heard) this.hear();
    });
  }

  hear(): void {
    this.#heard = true;
    this.#timer?.within(Math.max(0, this.#readAt + LEAST_GAP_MS - this.clock.now()));
  }
}
