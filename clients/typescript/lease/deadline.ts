/** Both clocks: the monotonic one stops while a machine is suspended, and the wall clock can be set back. */
export interface Moment {
  monotonic: number;
  wall: number;
}

export function moment(): Moment {
  return { monotonic: performance.now(), wall: Date.now() };
}

/** Timers stop while a machine is suspended, so only looking at the wall clock shows that it was. */
const LOOK_INTERVAL_MS = 250;

/** Covers clocks that run at slightly different rates, and a timer that fires a little late. */
function marginMs(ttlMs: number): number {
  return Math.max(100, ttlMs * 0.03);
}

/** Until when Redis surely keeps the lease. */
export class Deadline {
  #at: Moment | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly onPassed: () => void) {}

  /** Reads the clocks, since timers may be late. */
  get remainingMs(): number {
    if (!this.#at) return 0;
    return Math.max(0, Math.min(this.#at.monotonic - performance.now(), this.#at.wall - Date.now()));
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

  /** Counts from when the renewal was sent: Redis cannot have started its own count earlier. */
  renew(sentAt: Moment, ttlMs: number): void {
    this.check();
    const lifeMs = ttlMs - marginMs(ttlMs);
    if (this.#at && this.#at.monotonic > sentAt.monotonic + lifeMs) return;
    this.set(sentAt, lifeMs);
  }

  shorten(toMs: number): void {
    if (toMs < this.remainingMs) this.set(moment(), toMs);
    this.check();
  }

  /** A copy that later renewals of this one do not move. */
  freeze(onPassed: () => void): Deadline {
    const frozen = new Deadline(onPassed);
    frozen.set(this.#at ?? moment(), 0);
    return frozen;
  }

  clear(): void {
    this.#at = undefined;
    clearTimeout(this.#timer);
  }

  protected set(from: Moment, ms: number): void {
    this.#at = { monotonic: from.monotonic + ms, wall: from.wall + ms };
    this.#arm();
  }

  #arm(): void {
    clearTimeout(this.#timer);
    // The link keeps the process alive while anything is held. A listener may have closed it during a renewal.
    this.#timer = setTimeout(() => this.check() && this.#arm(), Math.min(this.remainingMs, LOOK_INTERVAL_MS)).unref();
  }
}
