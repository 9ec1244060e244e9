import { toDuration } from "../../../proto/typescript/duration.js";
import type { DefineJobRequest } from "../../../proto/typescript/gen/tenure/v1/job.js";
import { checkCount, checkKeys, checkMs, checkText, checkType, YEAR_MS } from "../checks.js";
import { InvalidArgumentError } from "../errors.js";

export interface RunRef {
  readonly id: string;
  /** Undefined for a run on demand. */
  readonly scheduledAt: Date | undefined;
  /** The one that was given to `trigger`, if any. */
  readonly key: string | undefined;
}

interface Claim {
  /** Higher than that of every earlier claim on the same work, so storage can refuse a worker that was replaced. */
  readonly token: bigint;
  /** Aborts at the timeout, or when the work may pass to another worker. */
  readonly signal: AbortSignal;
  /** From 1. */
  readonly attempt: number;
}

/** What `produce` is given: the run, and this worker's right to list its items. */
export interface RunClaim extends Claim, RunRef {}

/** What `consume` is given with each item: this worker's right to work on it. */
export interface ItemClaim extends Claim {
  readonly run: RunRef;
  /** The same on every delivery of this item, and on no other item. Store it with the result, to skip a repeat. */
  readonly key: string;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a job with no items returns nothing.
type List<Item> = Iterable<Item> | AsyncIterable<Item> | null | void;

/** Of the first seven, one that is left out keeps the value that the job has. The defaults are for a new job. */
export interface JobOptions<Item> {
  /** A cron expression, or null to run on demand only, which is the default. */
  schedule?: string | null;
  /** How to read `schedule`. Default: an expression that these read in different ways is refused. */
  dialect?: "cron" | "spring" | "quartz";
  /** An IANA name. Default: UTC. */
  timeZone?: string;
  /** How late a scheduled run may start. Default: any time until the next is due. */
  catchUpMs?: number;
  /** For each item, and for `produce`. Default: 3. */
  maxAttempts?: number;
  /** The pause after a first failure, which doubles with each further one. Default: 1 s. */
  backoffMs?: number;
  /** Skips a scheduled time that may have run before Redis lost data. Default: it runs, with the same id. */
  skipInDoubt?: boolean;
  /** How many items this process claims at a time. Default: 10. */
  batchSize?: number;
  /** How many batches this process works on at once. Default: 1. */
  concurrency?: number;
  /** How long one call of `consume` or `produce` may take. Its signal then aborts, and the attempt has failed. Default: no limit. */
  timeoutMs?: number;
  /** The same for `produce` alone, with all of its list. Default: `timeoutMs`. */
  produceTimeoutMs?: number;
  /** Runs on one worker for each run, and returns or streams its items, if it has any. They travel as JSON. */
  produce?(run: RunClaim): List<Item> | PromiseLike<List<Item>>;
  /** Runs at least once for each item. If it throws, the item is tried again later. */
  consume?(item: Item, claim: ItemClaim): unknown;
  /** Hears of each failure of `produce` or `consume`, and of trouble that keeps this process from working. Default: `console.error`. */
  onError?(error: unknown): void;
}

const SETTINGS = ["schedule", "dialect", "timeZone", "catchUpMs", "maxAttempts", "backoffMs", "skipInDoubt"] as const;
const TIMEOUTS = ["timeoutMs", "produceTimeoutMs"] as const;

export function checkJobOptions<Item>(options: JobOptions<Item>): void {
  checkKeys(options, [...SETTINGS, "batchSize", "concurrency", ...TIMEOUTS, "produce", "consume", "onError"]);
  const texts = { schedule: options.schedule ?? undefined, dialect: options.dialect, timeZone: options.timeZone };
  for (const [key, text] of Object.entries(texts)) if (text !== undefined) checkText(key, text, 1, 1_000);
  for (const key of ["catchUpMs", "backoffMs"] as const) checkMs(key, options[key], YEAR_MS);
  for (const key of ["maxAttempts", "batchSize", "concurrency"] as const) checkCount(key, options[key], 1_000);
  for (const key of TIMEOUTS) {
    checkMs(key, options[key]);
    if (options[key] === 0) throw new InvalidArgumentError(`${key} must be above 0: leave it out for no limit`);
  }
  checkType("skipInDoubt", options.skipInDoubt, "boolean");
  for (const key of ["produce", "consume", "onError"] as const) checkType(key, options[key], "function");
}

/** Undefined if the options only refer to the job. */
export function toDefinition<Item>(name: string, options: JobOptions<Item>): DefineJobRequest | undefined {
  if (!options.produce && !options.consume && SETTINGS.every((key) => options[key] === undefined)) return undefined;
  const { schedule, dialect = "", timeZone = "", catchUpMs, maxAttempts = 0, backoffMs } = options;
  return {
    name,
    schedule: schedule ?? "",
    clearSchedule: schedule === null,
    dialect,
    timeZone,
    catchUp: toDuration(catchUpMs),
    maxAttempts,
    backoff: toDuration(backoffMs),
    skipInDoubt: options.skipInDoubt,
    keepSettings: false,
  };
}
