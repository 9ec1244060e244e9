import { CommandError, Exit } from "../exit.js";

const MIN_GRACE_MS = 500;
const MIN_TTL_MS = 1_000;

/** When the command must be ended unless a later schedule arrives, on the clock of `now`. */
export interface Schedule {
  termAt: number;
  killAt: number;
}

/** Milliseconds on a clock that all processes of a machine share, so a message that is late cannot extend anything. */
export function now(): number {
  return Number(process.hrtime.bigint() / 1_000n) / 1_000;
}

/**
 * A wrapper that stops at `at` cannot see its connection break, and Redis frees the lock one grace after a break. So no
 * schedule reaches past two thirds of the grace. Nor may a pause of over a third be survived: on waking, the client
 * would count its own two thirds from too late a moment.
 */
export function scheduleAt(at: number, remainingMs: number, graceMs: number, held: boolean): Schedule {
  return {
    // A revoked grant has time left, which is for stopping.
    termAt: held ? at + Math.min(remainingMs - graceMs / 4, graceMs / 3) : at,
    // Early, to allow for a late timer and for the kernel's work.
    killAt: at + Math.min(remainingMs, (graceMs * 2) / 3) - Math.min(graceMs / 10, 200),
  };
}

export function heartbeatMs(graceMs: number): number {
  return Math.min(graceMs / 20, 250);
}

export function checkTerms({ ttlMs, graceMs }: { ttlMs?: number; graceMs?: number } = {}): void {
  checkAtLeast("a TTL", "--ttl", ttlMs, MIN_TTL_MS);
  checkAtLeast("a drop grace", "--drop-grace", graceMs, MIN_GRACE_MS);
}

function checkAtLeast(what: string, flag: string, ms: number | undefined, minimumMs: number): void {
  if (ms === undefined || ms >= minimumMs) return;
  const cause = `${what} of ${ms}ms is too short to end the command, by TERM and then KILL, before the next holder starts`;
  throw new CommandError(`${cause}: ${flag} must be at least ${minimumMs}ms`, Exit.usage);
}

/** Rings only after waiting input has been read, so that a process which was merely slow acts on the latest news. */
export class Alarm {
  #timer: NodeJS.Timeout | undefined;
  #immediate: NodeJS.Immediate | undefined;

  constructor(private readonly ring: () => void) {}

  set(at: number): void {
    this.clear();
    const due = () => {
      this.#immediate = setImmediate(this.ring);
    };
    if (at <= now()) due();
    else this.#timer = setTimeout(due, at - now());
  }

  clear(): void {
    clearTimeout(this.#timer);
    clearImmediate(this.#immediate);
  }
}
