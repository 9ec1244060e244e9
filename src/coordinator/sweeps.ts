// When a namespace is swept, and for how long a coordinator stays in one that is idle.

import type { Namespace } from "./namespace.js";
import type { Witness } from "./recovery/witness.js";
import type { BatchResult } from "./store.js";

/** While callers are held back. Hints usually come sooner. */
const WAITING_INTERVAL_MS = 50;
/** The longest that a grant waits for its coordinator when the hint is lost. A batch also sweeps if none has for so long. */
export const BUSY_INTERVAL_MS = 250;
/** Operations do not sweep, so a sweep follows one within this time. */
export const IDLE_INTERVAL_MS = 1_000;
/** When nothing else calls for a sweep it only renews the view, and may use up this much of it. */
const IDLE_SHARE_OF_VIEW = 0.2;

/** A namespace with no member recovers slowly, so one that a daily job uses keeps its members. */
export const WITNESSED_MS = 25 * 3_600_000;

export function sweepIntervalMs(
  { pause, nextSweepMs }: BatchResult,
  { busy, open, viewMs }: { busy: boolean; open: boolean; viewMs: number },
): number {
  const idleMs = Math.min(Math.max(IDLE_INTERVAL_MS, viewMs * IDLE_SHARE_OF_VIEW), viewMs / 2);
  const intervalMs = !open
    ? WAITING_INTERVAL_MS
    : busy || pause
      ? BUSY_INTERVAL_MS
      : Math.max(idleMs, BUSY_INTERVAL_MS);
  return Math.min(intervalMs, pause?.mostMs ?? intervalMs, nextSweepMs < 0 ? intervalMs : nextSweepMs);
}

/**
 * Those to sweep every `BUSY_INTERVAL_MS`: each in which someone waits, and on each Redis server one in which someone
 * holds a lock. A flush, a restore or a step of the clock strikes the whole server, so that one notices it for all.
 */
export function chooseBusy(namespaces: Iterable<Namespace>): Namespace[] {
  const chosen = [];
  const covered = new Set<string>();
  for (const namespace of namespaces) {
    const needsCover = !covered.has(namespace.server);
    for (const session of namespace.sessions) {
      if (session.count(false) === 0 && !(needsCover && session.mayHold)) continue;
      chosen.push(namespace);
      covered.add(namespace.server);
      break;
    }
  }
  return chosen;
}

/**
 * A coordinator to ask in, if no other live one is a member. With two, the survivor of a crash grants at once, and views
 * last longer. `peers` are the ids of the store's other coordinators.
 */
export function chooseGuest(witness: Witness, peers: string[]): string | undefined {
  if (peers.length === 0 || witness.viewMs <= 0 || witness.unusedMs > WITNESSED_MS) return undefined;
  const accompanied = witness.others.some((member) => peers.some((id) => member.startsWith(id)));
  return accompanied ? undefined : peers[Math.floor(Math.random() * peers.length)];
}
