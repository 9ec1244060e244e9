import type { Clock } from "./clock.js";
import { Queue } from "./queue.js";

/** Lets costly work through to Redis a few pieces at a time, so that keepalives never queue behind much of it. */
export class Semaphore {
  readonly #waiting = new Queue<{ weight: number; enter(): void }>();
  #inside = 0;

  /** After `longestTurnMs` the next goes anyway, since one stalled node must not stop the others. */
  constructor(
    private readonly clock: Clock,
    private readonly longestTurnMs: number,
    private readonly permits = 1,
  ) {}

  /** Tasks go in order. One that weighs more than all the permits goes alone. */
  async run<Result>(task: () => Promise<Result>, weight = 1): Promise<Result> {
    if (this.#waiting.length === 0 && this.#fits(weight)) this.#inside += weight;
    else await new Promise<void>((enter) => this.#waiting.push({ weight, enter }));
    let left = false;
    const leave = () => {
      if (left) return;
      left = true;
      cancel();
      this.#inside -= weight;
      this.#letIn();
    };
    const cancel = this.clock.after(this.longestTurnMs, leave);
    try {
      return await task();
    } finally {
      leave();
    }
  }

  #fits(weight: number): boolean {
    return this.#inside === 0 || this.#inside + weight <= this.permits;
  }

  #letIn(): void {
    for (let next = this.#waiting.first; next && this.#fits(next.weight); next = this.#waiting.first) {
      this.#waiting.shift();
      this.#inside += next.weight;
      next.enter();
    }
  }
}
