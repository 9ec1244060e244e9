import { inspect } from "node:util";
import {
  type Claim,
  type DefineJobRequest,
  JobServiceService,
  type WorkRequest_Report,
} from "../../../proto/typescript/gen/tenure/v1/job.js";
import { queueMicrotask } from "../clock.js";
import type { Calls } from "../connection/calls.js";
import { InvalidArgumentError, LockLostError, NotFoundError } from "../errors.js";
import type { Grant } from "../lease/grant.js";
import type { Locker } from "../locker.js";
import { checkNotGenerator, runUnder } from "../scope.js";
import { chunksOf, isList } from "./items.js";
import { parse } from "./json.js";
import type { JobOptions, RunRef } from "./options.js";

const LONGEST_ERROR = 1_000;
/** So that a batch in which everything fails still fits in a frame. */
const REPORT_ERROR_CHARACTERS = 100_000;

export interface WorkerConfig<Item> {
  client: Locker;
  calls: Calls;
  definition: DefineJobRequest;
  workerLock: string;
  options: JobOptions<Item>;
  /** Aborts when the worker should finish the item at hand, and leave. */
  stopping: AbortSignal;
}

/** Does one claim at a time, under one shared grant of the job's lock. The claim ends if the grant does. */
export class Worker<Item> {
  /** Never rejects. */
  readonly done: Promise<void>;
  lock: Grant | undefined;

  constructor(private readonly job: WorkerConfig<Item>) {
    this.done = this.#run();
  }

  async #run(): Promise<void> {
    const { client, calls, workerLock, stopping } = this.job;
    for (let failures = 0; !stopping.aborted && !calls.closed.aborted; ) {
      try {
        this.lock = await client.acquire(workerLock, { mode: "shared", signal: stopping });
        await this.#serve(this.lock);
      } catch (error) {
        const routine = error instanceof LockLostError || error instanceof NotFoundError;
        if (!routine && !stopping.aborted && !calls.closed.aborted) this.#reportError(error, failures === 0);
        failures = routine ? 0 : failures + 1;
      }
      await this.lock?.release();
      await calls.backOff(failures, stopping).catch(() => {});
    }
  }

  async #serve(lock: Grant): Promise<void> {
    const { calls, definition, options, stopping } = this.job;
    // Read once: reading it again after an item that blocked the event loop would lose the lock.
    const { signal } = lock;
    await calls.retrying(JobServiceService.defineJob, definition, signal, stopping);
    const batchSize = options.consume ? (options.batchSize ?? 10) : 0;
    const ask = {
      name: definition.name,
      workerToken: lock.token,
      produces: !!options.produce,
      batchSize,
      leaving: false,
    };
    let report: WorkRequest_Report | undefined;
    while (!stopping.aborted) {
      try {
        const { claim } = await calls.retrying(JobServiceService.work, { ...ask, report }, signal, stopping);
        report = claim && (await runUnder(lock, () => this.#perform(claim, lock, signal)));
      } catch (error) {
        if (error !== stopping.reason) throw error;
      }
    }
    await calls.retrying(JobServiceService.work, { ...ask, report, leaving: true }, signal);
  }

  async #perform(claim: Claim, lock: Grant, signal: AbortSignal): Promise<WorkRequest_Report | undefined> {
    while (lock.inDoubt && (await lock.confirm()));
    if (!lock.held) return undefined;
    const run = { id: claim.runId, scheduledAt: claim.scheduledAt, key: claim.key };
    return claim.produceAttempt > 0 ? this.#produce(claim, run, lock, signal) : this.#consume(claim, run, lock, signal);
  }

  async #produce(
    { token, produceAttempt }: Claim,
    run: RunRef,
    lock: Grant,
    signal: AbortSignal,
  ): Promise<WorkRequest_Report> {
    const { calls, definition, options } = this.job;
    const report = { claimToken: token, count: 0, failures: [] };
    try {
      const list = await options.produce?.({ ...run, token, signal, attempt: produceAttempt });
      if (!isList(list)) {
        if (list === undefined || list === null) return report;
        throw new InvalidArgumentError(
          `produce must return a list or an iterable of items, or nothing, not ${inspect(list, { depth: 0 })}`,
        );
      }
      for await (const items of chunksOf(list)) {
        const chunk = {
          name: definition.name,
          workerToken: lock.token,
          claimToken: token,
          offset: report.count,
          items,
        };
        await calls.retrying(JobServiceService.addItems, chunk, signal);
        report.count += items.length;
      }
      return report;
    } catch (error) {
      this.#reportError(error, false);
      return { ...report, error: errorText(error, LONGEST_ERROR) };
    }
  }

  async #consume({ token, items }: Claim, run: RunRef, lock: Grant, signal: AbortSignal): Promise<WorkRequest_Report> {
    const { options, stopping } = this.job;
    const report: WorkRequest_Report = { claimToken: token, count: 0, failures: [] };
    const longestError = Math.min(LONGEST_ERROR, REPORT_ERROR_CHARACTERS / items.length);
    for (const [index, { text, attempt, key }] of items.entries()) {
      while (lock.inDoubt && (await lock.confirm()));
      if (!lock.held || stopping.aborted) break;
      try {
        checkNotGenerator(
          "consume",
          await options.consume?.(parse(text) as Item, { run, key, token, signal, attempt }),
        );
      } catch (error) {
        this.#reportError(error, false);
        report.failures.push({ index, error: errorText(error, longestError) });
      }
      report.count++;
    }
    return report;
  }

  /** A failure of the work is in the run's history anyway. Trouble that stops this worker would be seen nowhere. */
  #reportError(error: unknown, unseen: boolean): void {
    const { options, definition } = this.job;
    // Apart from the loop, so that a listener which throws breaks nothing here.
    if (options.onError) queueMicrotask(() => options.onError?.(error));
    else if (unseen)
      process.emitWarning(`job ${JSON.stringify(definition.name)} cannot work: ${errorText(error, LONGEST_ERROR)}`);
  }
}

function errorText(error: unknown, longest: number): string {
  const text = error instanceof Error ? `${error.name}: ${error.message}` : inspect(error);
  return text.slice(0, longest).toWellFormed();
}
