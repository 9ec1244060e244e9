import { Lane } from "./lane.js";

/** Lets costly work through to Redis a few pieces at a time, so that keepalives never queue behind much of it. */
export class Turnstile {
  readonly #waiting = new Lane<() => void>();
  #inside = 0;

  /** After `longestTurnMs` the next goes anyway, since one stalled node must not stop the others. */
  constructor(
    private readonly longestTurnMs: number,
    private readonly width = 1,
  ) {}

  async pass<Result>(task: () => Promise<Result>): Promise<Result> {
    if (this.#inside < this.width) this.#inside++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    let left = false;
    const leave = () => {
      if (left) return;
      left = true;
      clearTimeout(timer);
      const next = this.#waiting.shift();
      if (next) next();
      else this.#inside--;
    };
    const timer = setTimeout(leave, this.longestTurnMs);
    try {
      return await task();
    } finally {
      leave();
    }
  }
}
