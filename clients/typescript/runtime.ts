import { type Clock, systemClock } from "./clock.js";
import type { Transport } from "./connection/transport.js";

/** All that a lease takes from the world, so that a test can step it. */
export interface Runtime {
  clock: Clock;
  /** From 0 up to 1, for jitter. */
  random(): number;
  transport: Transport;
}

export function systemRuntime(transport: Transport): Runtime {
  return { clock: systemClock, random: () => Math.random(), transport };
}
