import type { Clock, Timer } from "../clock.js";

/** At the default TTL, the keepalives of this long cost about as much as closing the lease and opening it again. */
const LINGER_MS = 10_000;
/** A resume that is under way may still get through, and a recovery waits to hear of it. */
const UNATTACHED_LINGER_MS = 250;

/** Times how long an idle lease is kept for the next acquire. */
export class Linger {
  #timer: Timer | undefined;
  #ms = 0;

  constructor(
    private readonly clock: Clock,
    private readonly onOver: () => void,
  ) {}

  restart(attached: boolean): void {
    const ms = attached ? LINGER_MS : UNATTACHED_LINGER_MS;
    if (ms !== this.#ms) this.stop();
    this.#ms = ms;
    this.#timer ??= this.clock.setTimeout(this.onOver, ms).unref();
    this.#timer.refresh();
  }

  stop(): void {
    this.clock.clearTimer(this.#timer);
    this.#timer = undefined;
  }
}
