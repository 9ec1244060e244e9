import { setTimeout as sleep } from "node:timers/promises";
import type { Client, Lock } from "../../../clients/typescript/index.js";

const ASK_INTERVAL_MS = 100;
const LONGEST_ASK_INTERVAL_MS = 2_000;
/** How long a holder may take between its grant and recording that it has begun. */
const SETTLING_MS = 1_000;

/** `--once-per`: whether another run of the name has begun within the period. */
export class Period {
  /** This run was due when cron started it, however long it then waits. */
  readonly #query: { periodMs: number; dueAt: Date };
  #asking = false;

  constructor(
    private readonly client: Client,
    private readonly name: string,
    periodMs: number,
  ) {
    this.#query = { periodMs, dueAt: new Date(performance.timeOrigin) };
  }

  /** Resolves with true if this run is due, and then records that it has begun. */
  begin(lock: Lock, signal: AbortSignal): Promise<boolean> {
    return this.client.oncePer(this.name, { ...this.#query, lock, signal });
  }

  /** Keeps asking, so that nobody waits out a long run only to skip. */
  whileQueued(stop: AbortSignal, onDue: () => void, onTaken: () => void): void {
    if (this.#asking) return;
    this.#asking = true;
    // A failure changes nothing, since it is asked again under the lock.
    this.#taken(stop, onDue).then(
      (taken) => taken && onTaken(),
      () => {},
    );
  }

  /** Resolves with true once another run has begun, or with false if stopped. */
  async #taken(stop: AbortSignal, onDue = () => {}): Promise<boolean> {
    try {
      for (let asked = 1; await this.client.oncePer(this.name, { ...this.#query, peek: true, signal: stop }); asked++) {
        if (asked === 3) onDue();
        await sleep(Math.min(asked * ASK_INTERVAL_MS, LONGEST_ASK_INTERVAL_MS), undefined, { signal: stop });
      }
      return true;
    } catch (error) {
      if (stop.aborted) return false;
      throw error;
    }
  }

  /** After giving up on the lock. */
  takenByHolder(): Promise<boolean> {
    return this.#taken(AbortSignal.timeout(SETTLING_MS));
  }
}
