// When a job's delay is worth showing, on the status page and in `tenure jobs`.

import type { JobRecord } from "./operations.js";

/** A shorter delay is ordinary. */
const NOTABLE_MS = 60_000;

type Delays = Pick<JobRecord, "workers" | "overdueMs" | "stalledMs" | "tookMs"> & { current?: object };

/** With no workers, waiting will not help. A run that is under way may take as long as the last good one did. */
export function isOverdue({ workers, current, overdueMs, tookMs = 0 }: Delays): boolean {
  const allowedMs = workers === 0 ? 0 : NOTABLE_MS + (current ? tookMs : 0);
  return overdueMs !== undefined && overdueMs >= allowedMs;
}

export const isStalled = ({ stalledMs = 0 }: Delays) => stalledMs >= NOTABLE_MS;
