import type { Caller } from "../calls.js";
import { YEAR_MS } from "../kind.js";
import { requireShortName } from "../names.js";
import type { NextValues } from "../operations.js";
import { invalid } from "../refusal.js";

const DEFAULT_IDLE_MS = 3 * 3_600_000;

/** Resolves with the first of the values, or with the lock under which to read a seed. */
export async function takeValues(
  caller: Caller,
  namespace: string,
  { name, count, block, idleMs = DEFAULT_IDLE_MS, seed }: NextValues,
): Promise<{ first: bigint } | { seedLock: string }> {
  requireShortName(name);
  if (idleMs < 1_000 || idleMs > YEAR_MS) throw invalid(`the idle time is from 1 s to 366 days, not ${idleMs} ms`);
  if (seed && seed.highest < 0n) throw invalid(`a seed cannot be negative, and this one is ${seed.highest}`);
  const seedLock = `tenure:sequence:${name}`;
  // A sequence takes two.
  const maxValues = 2 * caller.limits.sequences;
  const { last } = await caller.call(namespace, "takeValues", {
    name,
    count,
    block,
    idleMs,
    seed,
    seedLock,
    maxValues,
  });
  return last === undefined ? { seedLock } : { first: BigInt(last) - BigInt(count - 1) };
}
