// The real clocks and timers. A lease runs out in real time, so a test's fake timers must not reach the client.

import { runInThisContext } from "node:vm";

/** Jest gives each test file a global object of its own, and may have faked that before this module loads. */
const real: typeof globalThis = runInThisContext("globalThis");
const RealDate = real.Date;

export const { setTimeout, clearTimeout, queueMicrotask, performance } = real;
export const { nextTick, hrtime } = real.process;

/** Both clocks: the monotonic one stops while a machine is suspended, and the wall clock can be set back. */
export interface Moment {
  monotonic: number;
  wall: number;
}

export interface Timer {
  /** Starts its delay afresh, even if it has fired. */
  refresh(): void;
  /** It will not keep the process alive. */
  unref(): Timer;
  ref(): Timer;
}

/** What a lease needs of time. */
export interface Clock {
  now(): Moment;
  monotonic(): number;
  setTimeout(callback: () => void, ms: number): Timer;
  setInterval(callback: () => void, ms: number): Timer;
  clearTimer(timer: Timer | undefined): void;
}

export const systemClock: Clock = {
  now: () => ({ monotonic: performance.now(), wall: RealDate.now() }),
  monotonic: () => performance.now(),
  setTimeout,
  setInterval: real.setInterval,
  clearTimer: (timer) => clearTimeout(timer as NodeJS.Timeout | undefined),
};

/** By whichever clock has run further. */
export function elapsedMs(from: Moment, to: Moment): number {
  return Math.max(to.monotonic - from.monotonic, to.wall - from.wall);
}
