import { EventEmitter, once } from "node:events";
import { CHECK_LIFETIME_MS, type Locator, type Primary } from "./locator.js";

const CHECK_INTERVAL_MS = 200;

export interface Term {
  primary: Primary;
  /** When this coordinator first saw it named, with no gap since. */
  since: number;
}

/** Knows which server a check begun in the last second has named as the primary. Emits "checked" after each check. */
export class PrimaryWatch extends EventEmitter<{ checked: [failure: Error | undefined] }> {
  #term: Term | undefined;
  #begunAt = Number.NEGATIVE_INFINITY;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly locator: Locator) {
    super();
    this.setMaxListeners(0);
  }

  /** Rejects if the first check fails. */
  async start(): Promise<void> {
    const failure = await this.#check();
    if (failure) throw failure;
    // Checks overlap, so that a slow one does not hold back the next.
    this.#timer = setInterval(() => this.#check(), CHECK_INTERVAL_MS);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.emit("checked", new Error("the coordinator is stopping"));
  }

  current(): Term | undefined {
    return performance.now() - this.#begunAt < CHECK_LIFETIME_MS ? this.#term : undefined;
  }

  /** Waits for a check in progress if the last one is too old. Rejects with the cause if that one fails. */
  async next(): Promise<Term> {
    for (let tooSlow = 0; tooSlow < CHECK_LIFETIME_MS / CHECK_INTERVAL_MS + 1; tooSlow++) {
      const [failure] = await once(this, "checked");
      const term = this.current();
      if (term) return term;
      if (failure) throw failure;
    }
    throw new Error("checking which Redis is the primary takes over a second");
  }

  async #check(): Promise<Error | undefined> {
    const begunAt = performance.now();
    let failure: Error | undefined;
    try {
      const primary = await this.locator.check();
      if (begunAt > this.#begunAt) {
        if (this.current()?.primary.id !== primary.id) this.#term = { primary, since: performance.now() };
        this.#begunAt = begunAt;
      }
    } catch (error) {
      failure = error as Error;
    }
    this.emit("checked", failure);
    return failure;
  }
}
