import { Counter, collectDefaultMetrics, exponentialBuckets, Gauge, Histogram, Registry } from "prom-client";

const LOSS_REASONS = ["expired", "dropped", "max_hold", "revoked", "recovery"] as const;
export type LossReason = (typeof LOSS_REASONS)[number];

const LOCK_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 1, 5, 15, 60, 300, 1_800];

/** What this coordinator has done. No label holds a user's text, so there are few series and nothing to hide. */
export class Metrics {
  readonly registry = new Registry();
  readonly waits = this.#histogram("wait_seconds", "From a request to its grant.", LOCK_SECONDS);
  readonly holds = this.#histogram("hold_seconds", "From a grant to its release.", LOCK_SECONDS);
  readonly batchSize = this.#histogram("batch_size", "Commands in one script call.", exponentialBuckets(1, 4, 7));
  readonly redisLatency = this.#histogram(
    "redis_seconds",
    "One batch's way to Redis and back.",
    exponentialBuckets(0.0005, 3, 9),
  );
  readonly losses = this.#counter("losses_total", "Grants taken from their holders.", "reason", LOSS_REASONS);
  readonly takeovers = this.#counter("takeovers_total", "Grants to a waiter after the holder lost the lock.");
  readonly refusals = this.#counter("refusals_total", "Lock requests refused.", "reason", [
    "LOCK_BUSY",
    "LIMIT_EXCEEDED",
    "STORE_FULL",
  ]);
  readonly redisFailures = this.#counter("redis_failures_total", "Batches that Redis did not answer.");
  readonly recoveries = this.#counter("recoveries_total", "Recoveries seen, one for each namespace.");
  readonly pauses = this.#counter("pause_seconds_total", "Time with no grants, by how the wait ended.", "outcome", [
    "kept",
    "rebuilt",
    "waited",
    "joined",
  ]);
  readonly jobRuns = this.#counter("job_runs_total", "Runs that ended.", "state", [
    "succeeded",
    "failed",
    "cancelled",
    "skipped",
  ]);
  readonly jobItems = this.#counter("job_items_total", "Attempts at items.", "outcome", [
    "done",
    "retried",
    "set_aside",
  ]);
  readonly commandRuns = this.#counter("command_runs_total", "Runs of tenure run --once-per that ended.", "state", [
    "succeeded",
    "failed",
  ]);

  /** `read` is called at each scrape. */
  gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({
      name: `tenure_${name}`,
      help,
      registers: [this.registry],
      collect: () => gauge.set(read()),
    });
  }

  includeProcess(): void {
    collectDefaultMetrics({ register: this.registry });
  }

  #histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({ name: `tenure_${name}`, help, buckets, registers: [this.registry] });
  }

  /** A series must exist at zero, or Prometheus sees no increase at its first event. */
  #counter(name: string, help: string, label?: string, values: readonly string[] = []): Counter {
    const counter = new Counter({
      name: `tenure_${name}`,
      help,
      labelNames: label ? [label] : [],
      registers: [this.registry],
    });
    for (const value of values) counter.labels(value).inc(0);
    return counter;
  }
}
