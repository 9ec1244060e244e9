import { busyLocks, impatientLocks, longLocks } from "./locks.mjs";

/**
 * A workload takes `{ witness, random, slot, slots, rate, stopping }` and returns tasks. Each client process calls each
 * of its tasks over and over until `stopping` aborts.
 */
export const WORKLOADS = { busyLocks, longLocks, impatientLocks };
