import { Refusal } from "./refusal.js";

export const DEFAULT_LIMITS = {
  frameBytes: 2 * 1024 * 1024,
  requestsPerLease: 10_000,
  waitersPerLock: 20_000,
  leases: 100_000,
  namespaces: 1_000,
};

export type Limits = Record<keyof typeof DEFAULT_LIMITS, number>;

/** A limit's name as operators write it, such as `waiters-per-lock`. */
export function limitName(limit: keyof Limits): string {
  return limit.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function overLimit(limits: Limits, limit: keyof Limits): Refusal {
  return new Refusal("LIMIT_EXCEEDED", `over the limit ${limitName(limit)}=${limits[limit]}`);
}
