import { type Clock, elapsedMs, type Moment, type Timer } from "../clock.js";

/** Timers stop while a machine is suspended, so only looking at the wall clock shows that it was. */
const POLL_INTERVAL_MS = 250;

/** Covers clocks that run at slightly different rates, and a timer that fires a little late. */
function marginMs(ttlMs: number): number {
  return Math.max(100, ttlMs * 0.03);
}

/** Until when Redis surely keeps the lease. */
export class Deadline {
  #at: Moment | undefined;
  #timer: Timer | undefined;

  constructor(
    readonly clock: Clock,
    private readonly onPassed: () => void,
  ) {}

  /** Reads the clocks, since timers may be late. */
  get remainingMs(): number {
    return this.#at ? Math.max(0, -elapsedMs(this.#at, this.clock.now())) : 0;
  }

  /** Calls `onPassed` if the time has come and it has not been called yet. Returns whether time is left. */
  check(): boolean {
    if (this.remainingMs > 0) return true;
    if (this.#at) {
      this.clear();
      this.onPassed();
    }
    return false;
  }

  /**
   * Counts from when the renewal was sent: Redis cannot have started its own count earlier. With a `shorterTtl` than
   * before, what was promised earlier no longer counts, since Redis may have forgotten it.
   */
  renew(sentAt: Moment, ttlMs: number, shorterTtl: boolean): void {
    this.check();
    const lifeMs = ttlMs - marginMs(ttlMs);
    if (this.#at && !shorterTtl && this.#at.monotonic > sentAt.monotonic + lifeMs) return;
    this.set(lifeMs, sentAt);
  }

  shorten(toMs: number): void {
    if (toMs < this.remainingMs) this.set(toMs);
    this.check();
  }

  clear(): void {
    this.#at = undefined;
    this.clock.clearTimer(this.#timer);
  }

  set(ms: number, from = this.clock.now()): void {
    this.#at = { monotonic: from.monotonic + ms, wall: from.wall + ms };
    this.#arm();
  }

  #arm(): void {
    this.clock.clearTimer(this.#timer);
    // The link keeps the process alive while anything is held. A listener may have closed it during a renewal.
    this.#timer = this.clock
      .setTimeout(() => this.check() && this.#arm(), Math.min(this.remainingMs, POLL_INTERVAL_MS))
      .unref();
  }
}
