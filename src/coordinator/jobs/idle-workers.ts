import type { Clock } from "../clock.js";
import { EarliestTimer } from "../earliest-timer.js";

const LOOK_INTERVAL_MS = 100;

/**
 * A job's idle workers on this coordinator. They take turns to look for work, so that Redis is asked ten times a second
 * however many they are. One that finds some wakes the next.
 */
export class IdleWorkers {
  /** The longest asleep first. */
  readonly #sleepers = new Set<() => void>();
  readonly #look: EarliestTimer;

  constructor(
    private readonly clock: Clock,
    private readonly onEmpty: () => void,
  ) {
    this.#look = new EarliestTimer(clock, () => {
      this.#look.within(LOOK_INTERVAL_MS);
      this.wakeOne();
    });
  }

  /** Resolves with true when it is this worker's turn to look, or with false after `mostMs`. */
  wait(mostMs: number, dueInMs = LOOK_INTERVAL_MS): Promise<boolean> {
    this.#look.within(Math.min(dueInMs, LOOK_INTERVAL_MS));
    return new Promise((resolve) => {
      const leave = (turn = true) => {
        cancel();
        this.#sleepers.delete(leave);
        if (this.#sleepers.size === 0) this.#close();
        resolve(turn);
      };
      const cancel = this.clock.after(mostMs, () => leave(false));
      this.#sleepers.add(leave);
    });
  }

  wakeOne(): void {
    const [first] = this.#sleepers;
    first?.();
  }

  wakeAll(): void {
    for (const wake of this.#sleepers) wake();
  }

  #close(): void {
    this.#look.stop();
    this.onEmpty();
  }
}
