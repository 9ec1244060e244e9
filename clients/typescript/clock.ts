// The real clocks and timers. A lease runs out in real time, so a test's fake timers must not reach the client.

import { runInThisContext } from "node:vm";

/** Jest gives each test file a global object of its own, and may have faked that before this module loads. */
const real: typeof globalThis = runInThisContext("globalThis");
const RealDate = real.Date;

export const { setTimeout, clearTimeout, setInterval, clearInterval, queueMicrotask, performance } = real;
export const { nextTick, hrtime } = real.process;

/** Both clocks: the monotonic one stops while a machine is suspended, and the wall clock can be set back. */
export interface Moment {
  monotonic: number;
  wall: number;
}

export function moment(): Moment {
  return { monotonic: performance.now(), wall: RealDate.now() };
}

/** By whichever clock has run further. */
export function elapsedMs(from: Moment, to = moment()): number {
  return Math.max(to.monotonic - from.monotonic, to.wall - from.wall);
}
