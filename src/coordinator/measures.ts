import type { Log } from "../telemetry/log.js";
import type { Metrics } from "../telemetry/metrics.js";
import type { Counts } from "./store.js";

/** Turns what Redis has counted into metrics and log lines. */
export function recordCounts(
  { metrics, log }: { metrics: Metrics; log: Log },
  namespace: string,
  counts: Counts,
): void {
  const { takeovers = 0, ...labelled } = counts;
  metrics.takeovers.inc(takeovers);
  for (const [metric, byLabel] of Object.entries(labelled)) {
    for (const [label, count] of Object.entries(byLabel))
      metrics[metric as keyof typeof labelled].labels(label).inc(count);
  }
  // A revocation has a line of its own, with who asked for it.
  if (counts.losses && !counts.losses.revoked) log.info({ namespace, lost: counts.losses }, "grants were lost");
}
