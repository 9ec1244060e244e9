// Turns what Redis reports into metrics and log lines.

import type { Log } from "../telemetry/log.js";
import type { Metrics } from "../telemetry/metrics.js";
import type { Batch, BatchResult, CallResult } from "./store.js";

export function measureBatch(
  { metrics, log }: { metrics: Metrics; log: Log },
  { namespace, runs }: Batch,
  { events }: BatchResult,
  startedAt: number,
): void {
  metrics.redisLatency.observe((performance.now() - startedAt) / 1_000);
  let size = 0;
  for (const run of runs) for (const [, first] of run[3]) size += Array.isArray(first) ? first.length : 1;
  if (size > 0) metrics.batchSize.observe(size);

  let lost: Record<string, number> | undefined;
  for (let i = 0; i < events.length; i += 4) {
    // No session has the handle 0.
    if (events[i + 1] !== 0) continue;
    const [kind, reason] = (events[i] as string).split(/_(.*)/) as [string, string];
    if (kind === "takeover") metrics.takeovers.inc();
    else {
      metrics.losses.inc({ reason });
      lost = { ...lost, [reason]: (lost?.[reason] ?? 0) + 1 };
    }
  }
  if (lost) log.info({ namespace, lost }, "grants were lost");
}

export function measureCall(metrics: Metrics, { counts }: CallResult): void {
  for (const [metric, byLabel] of Object.entries(counts)) {
    for (const [label, count] of Object.entries(byLabel))
      metrics[metric as keyof typeof counts].labels(label).inc(count);
  }
}
