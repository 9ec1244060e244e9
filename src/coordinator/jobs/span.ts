import { YEAR_MS } from "../kind.js";
import { invalid } from "../refusal.js";

/** Throws a `Refusal`. */
export function checkSpan(what: string, ms: number, leastMs: number): void {
  if (ms < leastMs || ms > YEAR_MS) throw invalid(`${what} is from ${leastMs} ms to 366 days, not ${ms} ms`);
}
