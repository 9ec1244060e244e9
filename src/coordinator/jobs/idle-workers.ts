import type { Clock } from "../clock.js";
import { EarliestTimer } from "../earliest-timer.js";
import type { Idle } from "../operations.js";

/** While Redis cannot say for how long there will be no work, as when a claim is under way. */
const POLL_INTERVAL_MS = 100;
/** Only the last of a wait is timed by this process's clock, which may not keep step with Redis's. */
const NEAR_MS = 1_000;

/**
 * A job's idle workers of one role on this coordinator. One that Redis has called idle does not ask again until the job
 * changes or its time comes. They then take turns, however many they are: one that finds work wakes the next.
 */
export class IdleWorkers {
  /** Counts what has made Redis's earlier answers stale. */
  version = 0;
  /** The longest asleep first. */
  readonly #sleepers = new Set<() => void>();
  /** The tokens of those that Redis has called idle, and until when by its clock. */
  readonly #known = new Set<bigint>();
  #endsAt = Number.POSITIVE_INFINITY;
  readonly #poll: EarliestTimer;
  readonly #due: EarliestTimer;

  constructor(private readonly clock: Clock) {
    this.#poll = new EarliestTimer(clock, () => this.#wakeOne());
    this.#due = new EarliestTimer(clock, () => this.nudge());
  }

  get knowsAny(): boolean {
    return this.#known.size > 0;
  }

  knows(worker: bigint): boolean {
    return this.#known.has(worker);
  }

  /** Redis had nothing for a worker, who asked at `version`. */
  note(worker: bigint, version: number, idle: Idle | undefined): void {
    if (!idle || version !== this.version) {
      this.#known.delete(worker);
      this.#poll.within(Math.min(POLL_INTERVAL_MS, idle ? idle.endsAt - idle.now : POLL_INTERVAL_MS));
      return;
    }
    this.#known.add(worker);
    this.#endsAt = Math.min(this.#endsAt, idle.endsAt);
    this.seeTime(idle.now);
  }

  /** Call it with Redis's time, a few times a second. */
  seeTime(now: number): void {
    if (this.#endsAt - now <= NEAR_MS) this.#due.within(Math.max(0, this.#endsAt - now));
  }

  /** There may be work, so one should ask now, and each of the rest when it next calls. */
  nudge(): void {
    this.version++;
    this.#known.clear();
    this.#endsAt = Number.POSITIVE_INFINITY;
    this.#wakeOne();
  }

  /** Resolves with true when it is this worker's turn to ask, or with false after `mostMs`. */
  wait(mostMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const leave = (turn = true) => {
        cancel();
        this.#sleepers.delete(leave);
        resolve(turn);
      };
      const cancel = this.clock.after(mostMs, () => leave(false));
      this.#sleepers.add(leave);
    });
  }

  /** Wakes them all, for good. */
  close(): void {
    this.#poll.stop();
    this.#due.stop();
    this.#known.clear();
    for (const wake of this.#sleepers) wake();
  }

  #wakeOne(): void {
    const [first] = this.#sleepers;
    first?.();
  }
}
