import { randomUUID } from "node:crypto";
import {
  type ClaimStatus,
  JobServiceService,
  type Run,
  type TriggerRunRequest,
} from "../../../proto/typescript/gen/tenure/v1/job.js";
import { checkKeys, checkMs, checkShortName, checkSignal, checkText, checkType, toToken } from "../checks.js";
import type { Calls } from "../connection/calls.js";
import { InvalidArgumentError, NotFoundError } from "../errors.js";
import type { Locker } from "../locker.js";
import { isUnder } from "../scope.js";
import type { Tracing } from "../tracing.js";
import { endsWithin, STOP_GRACE_MS } from "./attempt.js";
import { encodeItem, isList, SetAsideItem } from "./items.js";
import { checkJobOptions, type JobOptions, toDefinition } from "./options.js";
import { type ClaimInfo, type RunInfo, toClaimInfo, toRunInfo } from "./records.js";
import type { Triggers } from "./triggers.js";
import { Worker } from "./worker.js";

/** What a job needs of its client. */
export interface JobHost {
  client: Locker;
  calls: Calls;
  triggers: Triggers;
  tracing: Tracing | undefined;
}

/** Work that runs once across a fleet, on a schedule or on demand. Get one from `client.job`. */
export class Job<Item = unknown> implements AsyncDisposable {
  readonly #calls: Calls;
  readonly #triggers: Triggers;
  readonly #tracing: Tracing | undefined;
  readonly #stopping = new AbortController();
  readonly #overdue = new AbortController();
  #workers: Worker<Item>[] = [];

  private constructor(
    host: JobHost,
    readonly name: string,
  ) {
    this.#calls = host.calls;
    this.#triggers = host.triggers;
    this.#tracing = host.tracing;
  }

  /** Use `client.job`. */
  static async open<Item>(host: JobHost, name: string, options: JobOptions<Item>): Promise<Job<Item>> {
    checkShortName(name);
    checkJobOptions(options);
    const job = new Job<Item>(host, name);
    const definition = toDefinition(name, options);
    if (!definition) return job;
    const { workerLock } = await host.calls.retrying(JobServiceService.defineJob, definition);
    const assignment = {
      ...host,
      definition,
      workerLock,
      options: { ...options },
      stopping: job.#stopping.signal,
      closeOverdue: job.#overdue.signal,
    };
    const length = options.produce || options.consume ? (options.concurrency ?? 1) : 0;
    job.#workers = Array.from({ length }, () => new Worker(assignment));
    return job;
  }

  /**
   * Queues a run, and resolves without waiting for it. With `items`, `produce` is not called. With a `key` that the job
   * has run under, nothing happens and `created` is false. It waits out an outage, for `waitMs` if given.
   * `defined` is false if no worker has defined the job yet, and the run then waits for one.
   */
  async trigger(
    options: { key?: string; items?: Iterable<Item>; waitMs?: number; signal?: AbortSignal } = {},
  ): Promise<{ id: string; created: boolean; defined: boolean }> {
    checkKeys(options, ["key", "items", "waitMs", "signal"]);
    const { key, items, waitMs = Number.POSITIVE_INFINITY, signal } = options;
    checkMs("waitMs", options.waitMs);
    checkSignal(signal);
    if (key !== undefined) checkText("a key", key, 1, 256);
    if (items !== undefined && !(isList(items) && Symbol.iterator in items))
      throw new InvalidArgumentError("items must be a list");
    const request = {
      name: this.name,
      requestId: randomUUID(),
      key,
      items: items && { items: Array.from(items, encodeItem) },
      receipt: "",
      traceContext: this.#tracing?.headers() ?? {},
    };
    return await this.#send(request, waitMs, signal);
  }

  /** Resolves once the run has ended, however it did. If Redis loses a run that this client triggered, it is sent again. */
  async wait(runId: string, options: { signal?: AbortSignal } = {}): Promise<RunInfo> {
    checkText("a run's id", runId, 1, 512);
    checkKeys(options, ["signal"]);
    const { signal } = options;
    checkSignal(signal);
    const trigger = () => this.#triggers.find(this.name, runId);
    for (let looks = 0, sent = trigger(); ; looks++) {
      const run = await this.#find(runId, sent !== undefined, signal);
      if (run?.endedAt) {
        this.#triggers.forget(this.name, runId);
        return toRunInfo(run);
      }
      if (!run) {
        // Without a new receipt, Redis has lost nothing since: the run has ended and left the history.
        const before = sent;
        if (before) await this.#send(before, Number.POSITIVE_INFINITY, signal);
        sent = trigger() ?? before;
        if (sent?.receipt === before?.receipt)
          throw new NotFoundError(`the job has no run ${JSON.stringify(runId)}`, "NOT_FOUND");
      }
      await this.#calls.backOff(Math.min(looks, 3), signal);
    }
  }

  /** Those that are queued, under way, skipped or kept as history, newest first. */
  async runs(): Promise<RunInfo[]> {
    const query = { name: this.name, runId: "", includeSkipped: true };
    return (await this.#calls.once(JobServiceService.listRuns, query)).runs.map(toRunInfo);
  }

  /** The items that a run has set aside. By default the run is the one that failed last. */
  async *setAside(runId = ""): AsyncGenerator<SetAsideItem<Item>> {
    const query = { ...this.#refer(runId), offset: 0 };
    for (;;) {
      const page = await this.#calls.once(JobServiceService.listSetAside, query);
      if (page.items.length === 0) return;
      yield* page.items.map(({ text, error }) => new SetAsideItem<Item>(text, error));
      query.runId = page.runId;
      query.offset += page.items.length;
    }
  }

  /** Queues a failed run again, by default the last, with the items that it set aside. Resolves with its id. */
  async retry(runId = ""): Promise<string> {
    const run = await this.#pin(runId, ["failed"]);
    return (await this.#calls.once(JobServiceService.retryRun, run)).runId;
  }

  /** Ends a run, by default the one under way, once the batches at hand are done. Resolves with its id. */
  async cancel(runId = ""): Promise<string> {
    const run = await this.#pin(runId, ["producing", "consuming"]);
    return (await this.#calls.once(JobServiceService.cancelRun, run)).runId;
  }

  /** Stops new claims and runs in every process, until `resume`. The batches at hand are finished. */
  async pause(): Promise<void> {
    await this.#calls.once(JobServiceService.pauseJob, { name: this.name, paused: true });
  }

  /** Of the scheduled times that passed meanwhile, the latest runs. */
  async resume(): Promise<void> {
    await this.#calls.once(JobServiceService.pauseJob, { name: this.name, paused: false });
  }

  /** What up to 100 workers are doing, the longest at its item first. */
  async claims(): Promise<ClaimInfo[]> {
    return (await this.#calls.once(JobServiceService.listClaims, { name: this.name })).claims.map(toClaimInfo);
  }

  /** Fails the item or the `produce` that a claim is on. That counts as an attempt, and with `final` as the last. */
  async failClaim(token: bigint, options: { reason?: string; final?: boolean } = {}): Promise<ClaimInfo> {
    checkKeys(options, ["reason", "final"]);
    const { reason = "", final = false } = options;
    checkText("a reason", reason, 0, 256);
    checkType("final", final, "boolean");
    const request = { name: this.name, claimToken: toToken(token), reason, final };
    return toClaimInfo((await this.#calls.once(JobServiceService.failClaim, request)).claim as ClaimStatus);
  }

  /** Forgets the job, with its history and keys. It must have no workers. */
  async delete(): Promise<void> {
    await this.#calls.once(JobServiceService.deleteJob, { name: this.name });
  }

  /**
   * Finishes the items at hand, gives back the rest of their batches, and stops working. After `timeoutMs` it aborts
   * those items and gives them back too, which takes up to 2 s more. Called from inside `consume` or `produce`, it
   * resolves at once.
   */
  async close(options: { timeoutMs?: number } = {}): Promise<void> {
    // As a listener for a signal, it is given the signal's name.
    const { timeoutMs } = options ?? {};
    checkMs("timeoutMs", timeoutMs);
    this.#stopping.abort();
    const done = Promise.all(this.#workers.map(({ done }) => done));
    const limited = async (ms: number) => {
      if (await endsWithin(ms, done)) return;
      this.#overdue.abort(
        new DOMException(`the job was closed, and its work did not end within ${ms} ms`, "AbortError"),
      );
      await endsWithin(2 * STOP_GRACE_MS, done);
    };
    const closed = timeoutMs === undefined ? done : limited(timeoutMs);
    if (!isUnder(this.#workers.map(({ lock }) => lock))) await closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #send(request: TriggerRunRequest, waitMs: number, signal: AbortSignal | undefined) {
    const answer = await this.#calls.within(waitMs, JobServiceService.triggerRun, request, signal);
    const { runId, created, receipt } = answer;
    // A coordinator that gives no receipt would run a finished trigger again.
    if (receipt) this.#triggers.keep(runId, { ...request, receipt });
    return { id: runId, created, defined: !answer.undefined };
  }

  /** With `mayBeLost`, a job that is missing counts as a run that is. */
  async #find(runId: string, mayBeLost: boolean, signal: AbortSignal | undefined): Promise<Run | undefined> {
    try {
      const query = { name: this.name, runId, includeSkipped: true };
      return (await this.#calls.retrying(JobServiceService.listRuns, query, signal)).runs[0];
    } catch (error) {
      if (mayBeLost && error instanceof NotFoundError) return undefined;
      throw error;
    }
  }

  /** Names the default run. Otherwise a call that is sent again after a lost answer would take another one. */
  async #pin(runId: string, states: RunInfo["state"][]): Promise<{ name: string; runId: string }> {
    if (runId !== "") return this.#refer(runId);
    const runs = (await this.runs()).filter(({ state }) => states.includes(state));
    const [latest] = runs.sort((a, b) => Number(b.endedAt) - Number(a.endedAt));
    if (!latest) throw new NotFoundError("the job has no such run", "NOT_FOUND");
    return this.#refer(latest.id);
  }

  #refer(runId: string): { name: string; runId: string } {
    checkText("a run's id", runId, 0, 512);
    return { name: this.name, runId };
  }
}
