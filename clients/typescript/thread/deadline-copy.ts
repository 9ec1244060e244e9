import { elapsedMs, hrtime, systemClock } from "../clock.js";
import { Deadline } from "../lease/deadline.js";
import type { DeadlineSnapshot } from "./messages.js";

/** The main thread's copy of the renewal thread's deadline. Each reading first takes in the events that are waiting. */
export class DeadlineCopy extends Deadline {
  #vouched = { from: systemClock.now(), ms: 0 };

  constructor(
    private readonly drainEvents: () => void,
    onPassed: () => void,
  ) {
    super(systemClock, onPassed);
  }

  override get remainingMs(): number {
    this.drainEvents();
    return super.remainingMs;
  }

  get vouchedMs(): number {
    this.drainEvents();
    return this.#vouched.ms - elapsedMs(this.#vouched.from, systemClock.now());
  }

  copy(snapshot: DeadlineSnapshot): void {
    const monotonic = systemClock.monotonic() - Number(hrtime.bigint() - snapshot.hrtime) / 1e6;
    const from = { monotonic, wall: snapshot.wall };
    this.#vouched = { from, ms: snapshot.vouchedMs };
    this.set(snapshot.remainingMs, from);
  }
}
