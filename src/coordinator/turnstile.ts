import { Lane } from "./lane.js";

/** Lets costly work through to Redis one piece at a time, so that keepalives never queue behind much of it. */
export class Turnstile {
  readonly #waiting = new Lane<() => void>();
  #busy = false;

  /** After `longestTurnMs` the next goes anyway, since one stalled node must not stop the others. */
  constructor(private readonly longestTurnMs: number) {}

  async pass<Result>(task: () => Promise<Result>): Promise<Result> {
    if (this.#busy) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    this.#busy = true;
    let left = false;
    const leave = () => {
      if (left) return;
      left = true;
      clearTimeout(timer);
      const next = this.#waiting.shift();
      if (next) next();
      else this.#busy = false;
    };
    const timer = setTimeout(leave, this.longestTurnMs);
    try {
      return await task();
    } finally {
      leave();
    }
  }
}
