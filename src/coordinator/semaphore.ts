import type { Clock } from "./clock.js";
import { Queue } from "./queue.js";

/** Lets costly work through to Redis a few pieces at a time, so that keepalives never queue behind much of it. */
export class Semaphore {
  readonly #waiting = new Queue<() => void>();
  #inside = 0;

  /** After `longestTurnMs` the next goes anyway, since one stalled node must not stop the others. */
  constructor(
    private readonly clock: Clock,
    private readonly longestTurnMs: number,
    private readonly permits = 1,
  ) {}

  async run<Result>(task: () => Promise<Result>): Promise<Result> {
    if (this.#inside < this.permits) this.#inside++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    let left = false;
    const leave = () => {
      if (left) return;
      left = true;
      cancel();
      const next = this.#waiting.shift();
      if (next) next();
      else this.#inside--;
    };
    const cancel = this.clock.after(this.longestTurnMs, leave);
    try {
      return await task();
    } finally {
      leave();
    }
  }
}
