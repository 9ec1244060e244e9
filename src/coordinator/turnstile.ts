import { Lane } from "./lane.js";

/** Longer than Redis works on any one task, so that only a stalled node is passed over. */
const LONGEST_TURN_MS = 250;

/** Lets costly work through to Redis one piece at a time, so that keepalives never queue behind much of it. */
export class Turnstile {
  readonly #urgent = new Lane<() => void>();
  readonly #ordinary = new Lane<() => void>();
  #busy = false;

  async pass<Result>(task: () => Promise<Result>, urgent = false): Promise<Result> {
    if (this.#busy) await new Promise<void>((resolve) => (urgent ? this.#urgent : this.#ordinary).push(resolve));
    this.#busy = true;
    let left = false;
    const leave = () => {
      if (left) return;
      left = true;
      clearTimeout(timer);
      const next = this.#urgent.shift() ?? this.#ordinary.shift();
      if (next) next();
      else this.#busy = false;
    };
    const timer = setTimeout(leave, LONGEST_TURN_MS);
    try {
      return await task();
    } finally {
      leave();
    }
  }
}
