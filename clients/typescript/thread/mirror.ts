import { elapsedMs, hrtime, systemClock } from "../clock.js";
import { Deadline } from "../lease/deadline.js";
import type { Standing } from "./messages.js";

/** The main thread's copy of the renewal thread's deadline. Each reading first takes in the news that is waiting. */
export class Mirror extends Deadline {
  #vouched = { from: systemClock.now(), ms: 0 };

  constructor(
    private readonly catchUp: () => void,
    onPassed: () => void,
  ) {
    super(systemClock, onPassed);
  }

  override get remainingMs(): number {
    this.catchUp();
    return super.remainingMs;
  }

  get vouchedMs(): number {
    this.catchUp();
    return this.#vouched.ms - elapsedMs(this.#vouched.from, systemClock.now());
  }

  copy(standing: Standing): void {
    const monotonic = systemClock.monotonic() - Number(hrtime.bigint() - standing.hrtime) / 1e6;
    const from = { monotonic, wall: standing.wall };
    this.#vouched = { from, ms: standing.vouchedMs };
    this.set(standing.remainingMs, from);
  }
}
