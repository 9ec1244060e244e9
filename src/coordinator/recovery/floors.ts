import type { Floor } from "../store.js";

/** How long a sequence's value may take to reach its user's database. */
export const VALUE_IN_FLIGHT_MS = 30_000;
/** An idle worker asks Redis at least this often, which renews its job's floor. */
export const LONGEST_IDLE_MS = 3_600_000;
/** A worker can be busy with one claim for a long time, and says nothing meanwhile. */
const JOB_KEPT_MS = 25 * 3_600_000 + LONGEST_IDLE_MS;

/** How far each sequence and each schedule had got lately, so that neither goes back when Redis does. */
export class Floors {
  /** The least recently noted first. */
  readonly #sequences = new Map<string, { floor: Floor; at: number }>();
  readonly #jobs = new Map<string, { floor: Floor; at: number }>();

  note(floor: Floor, now: number): void {
    const floors = "last" in floor ? this.#sequences : this.#jobs;
    floors.delete(floor.name);
    floors.set(floor.name, { floor, at: now });
  }

  /** Only after a normal reply, so that they outlast any outage. */
  forgetOld(now: number): void {
    forgetBefore(this.#sequences, now - VALUE_IN_FLIGHT_MS);
    forgetBefore(this.#jobs, now - JOB_KEPT_MS);
  }

  list(): Floor[] {
    return [...this.#sequences.values(), ...this.#jobs.values()].map(({ floor }) => floor);
  }
}

function forgetBefore(floors: Map<string, { at: number }>, time: number): void {
  for (const [name, { at }] of floors) {
    if (at >= time) return;
    floors.delete(name);
  }
}
