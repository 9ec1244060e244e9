import type { Log } from "../telemetry/log.js";
import type { Metrics } from "../telemetry/metrics.js";
import { Backlog } from "./backlog.js";
import { resultOf } from "./calls.js";
import type { Clock } from "./clock.js";
import { EarliestTimer } from "./earliest-timer.js";
import type { Peer } from "./frame.js";
import { isLargeOpen, type LargeOpenContext, LargeOpens } from "./large-opens.js";
import type { Limits } from "./limits.js";
import { recordCounts } from "./measures.js";
import type { InputOf, OperationName, ResultOf } from "./operations.js";
import { Refusal, recovering } from "./refusal.js";
import type { LockRequest } from "./request-table.js";
import { Semaphore } from "./semaphore.js";
import { Session, type SessionHost } from "./session.js";
import type { Batch, BatchResult, Command, Store } from "./store.js";
import type { Proposal } from "./terms.js";

/** The longest that a grant waits for its coordinator when the hint is lost. */
const SWEEP_INTERVAL_MS = 250;
/** With no lease there is nothing to collect. This still reports the highest token within the shortest recovery. */
const VACANT_SWEEP_INTERVAL_MS = 1_000;
const RETRY_INTERVAL_MS = 100;
/** Enough to hide the way to Redis, and few enough that a batch of keepalives never queues long behind them. */
const CALLS_AT_ONCE = 8;

export interface NamespaceContext extends LargeOpenContext {
  store: Store;
  log: Log;
  metrics: Metrics;
  limits: Limits;
  /** A name for grants to be left under, never used before. */
  newRoute(): string;
}

/** One namespace's sessions on this coordinator, and the loop that takes their commands to Redis a batch at a time. */
export class Namespace implements SessionHost {
  readonly clock: Clock;
  readonly limits: Limits;
  readonly metrics: Metrics;
  recovering = false;
  readonly #sessions = new Map<number, Session>();
  readonly #unflushed = new Set<Session>();
  readonly #awaitingBatch: (() => void)[] = [];
  readonly #sweepTimer: EarliestTimer;
  readonly #calls: Semaphore;
  #backlog: Backlog;
  #largeOpens: LargeOpens;
  #lastHandle = 0;
  #route: string;
  #epoch = 0;
  #lastToken = 0;
  #pumping: Promise<void> | undefined;
  #sweepWanted = true;
  #sweptLast = false;
  #usedAt: number;
  #failure = "";
  #stopped = false;
  #leaseless = false;

  constructor(
    readonly name: string,
    readonly maxTtlMs: number,
    private readonly context: NamespaceContext,
  ) {
    this.clock = context.clock;
    this.#usedAt = this.clock.now();
    this.#sweepTimer = new EarliestTimer(this.clock, () => this.sweep());
    this.#calls = new Semaphore(this.clock, 250, CALLS_AT_ONCE);
    this.limits = context.limits;
    this.metrics = context.metrics;
    this.#backlog = new Backlog(context.backlogs);
    this.#largeOpens = new LargeOpens(context, this.#backlog, () => this.#wake());
    this.#route = context.newRoute();
  }

  /** For how long neither this coordinator nor Redis has had a lease here. */
  get idleMs(): number {
    return this.#sessions.size > 0 ? 0 : this.clock.now() - this.#usedAt;
  }

  /** Whether Redis has said that it has no lease here, and nothing is on its way. */
  get vacant(): boolean {
    return this.#leaseless && this.#sessions.size === 0 && !this.#pumping;
  }

  get sessions(): Iterable<Session> {
    return this.#sessions.values();
  }

  open(peer: Peer, proposal: Proposal, requests: LockRequest[]): Session {
    const session = new Session(this, peer, ++this.#lastHandle, proposal, requests);
    this.#sessions.set(session.handle, session);
    return session;
  }

  submit(session: Session, command: Command): void {
    if (isLargeOpen(command)) {
      void this.#largeOpens.submit(session, command);
      return;
    }
    this.#backlog.add(session, command);
    this.#wake();
  }

  backlogged(session: Session): boolean {
    const { size } = this.context.backlogs;
    return size >= this.limits.backlog && (size >= 2 * this.limits.backlog || this.#backlog.hasFullShare(session));
  }

  flushSoon(session: Session): void {
    if (this.#unflushed.size === 0) queueMicrotask(() => this.#flush());
    this.#unflushed.add(session);
  }

  remove(session: Session): void {
    this.#sessions.delete(session.handle);
  }

  sweep(): void {
    if (this.#stopped) return;
    this.#sweepWanted = true;
    this.#wake();
  }

  /** Runs one operation beside the batches. Rejects with a `Refusal`. */
  async call<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
    await this.settle();
    const reply = await this.#calls.run(() => {
      const known = { namespace: this.name, epoch: this.#epoch, lastToken: this.#lastToken, maxTtlMs: this.maxTtlMs };
      return this.context.store.call({ name, input, ...known }).catch((error) => {
        if (error.reason === "INTERNAL") this.#logFailure(error);
        throw error;
      });
    });
    // Not the epoch: only a batch may move to a new one, since every session must then resume.
    this.#lastToken = Math.max(this.#lastToken, reply.lastToken);
    this.#usedAt = this.clock.now();
    if (reply.counts) recordCounts(this.context, this.name, reply.counts);
    return resultOf(reply, this.limits);
  }

  /** Resolves once a batch has been tried, so that a reader sees no state that the first sweep would remove. */
  async settle(): Promise<void> {
    if (this.#epoch !== 0 || this.#stopped) return;
    this.sweep();
    // Not the whole pump, which never rests under load.
    await new Promise<void>((resolve) => this.#awaitingBatch.push(resolve));
  }

  /** Resolves once the commands already submitted have been sent. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#sweepTimer.stop();
    await this.#pumping;
  }

  #wake(): void {
    this.#pumping ??= this.#pump();
  }

  async #pump(): Promise<void> {
    // Whatever else arrives in this turn of the event loop joins the batch.
    await new Promise(setImmediate);
    for (let sent = this.#sendNext(); sent; sent ??= this.#sendNext()) {
      const result = await sent;
      sent = this.#sendNext();
      // Redis starts on the next batch while the answers to this one are being written.
      if (sent) await new Promise(process.nextTick);
      if (result) this.#deliver(result);
    }
    this.#pumping = undefined;
  }

  #sendNext(): Promise<BatchResult | undefined> | undefined {
    const wanted = this.#backlog.length > 0 || this.#sweepWanted || this.#largeOpens.length > 0;
    return wanted ? this.#send(this.#nextBatch()) : undefined;
  }

  /** Resolves with undefined if the batch failed. */
  async #send(batch: Batch): Promise<BatchResult | undefined> {
    // A sweep may have a large lease to end, so the two do not share a batch unless sweeps never stop.
    const largeOpenDone = batch.sweep && !this.#sweptLast ? undefined : this.#largeOpens.addTo(batch);
    this.#sweptLast = batch.sweep;
    let result: BatchResult | undefined;
    try {
      const startedAt = this.clock.now();
      result = await this.context.store.apply(batch);
      this.metrics.redisLatency.observe((this.clock.now() - startedAt) / 1_000);
      if (batch.commands.length > 0) this.metrics.batchSize.observe(batch.commands.length);
      if (result.counts) recordCounts(this.context, this.name, result.counts);
      this.#takeNote(result);
    } catch (error) {
      this.#fail(error);
      await new Promise(setImmediate);
    }
    largeOpenDone?.();
    while (this.#awaitingBatch.length > 0) this.#awaitingBatch.pop()?.();
    return result;
  }

  #nextBatch(): Batch {
    const sweep = this.#sweepWanted;
    this.#sweepWanted = false;
    return {
      namespace: this.name,
      epoch: this.#epoch,
      lastToken: this.#lastToken,
      route: this.#route,
      maxTtlMs: this.maxTtlMs,
      maxLeases: this.limits.leases,
      maxWaiters: this.limits.waitersPerLock,
      sweep,
      commands: this.#backlog.take(),
    };
  }

  #takeNote(result: BatchResult): void {
    const { cause, recoveryMs, nextSweepMs } = result;
    if (result.epoch !== this.#epoch && recoveryMs > 0) {
      this.context.log.warn({ namespace: this.name, cause, recoveryMs }, "recovering: grants wait for the window");
      this.metrics.recoveries.inc();
    }
    if (this.recovering && recoveryMs === 0)
      this.context.log.info({ namespace: this.name }, "recovered: grants resume");
    this.recovering = recoveryMs > 0;
    this.#epoch = result.epoch;
    this.#lastToken = Math.max(this.#lastToken, result.lastToken);
    this.#failure = "";
    if (nextSweepMs >= 0 || recoveryMs > 0 || result.hasTtlValues) this.#usedAt = this.clock.now();
    this.#leaseless = nextSweepMs < 0;
    this.#sweepTimer.within(this.#leaseless ? VACANT_SWEEP_INTERVAL_MS : Math.min(nextSweepMs, SWEEP_INTERVAL_MS));
    if (!result.applied) this.#restart(recovering(cause, recoveryMs, result.silenceMs));
  }

  #deliver(result: BatchResult): void {
    try {
      for (const event of result.events) this.#sessions.get(event.handle)?.receive(event, result);
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.metrics.redisFailures.inc();
    const expected = error instanceof Refusal;
    const refusal = expected ? error : new Refusal("INTERNAL", "the coordinator failed; see its log");
    if (!expected) this.context.log.error({ namespace: this.name, err: error }, "a batch failed");
    else this.#logFailure(refusal);
    this.#leaseless = false;
    // The highest token seen must outlast an outage, however long.
    if (this.#epoch !== 0) this.#usedAt = this.clock.now();
    this.#restart(refusal);
    this.#sweepTimer.within(RETRY_INTERVAL_MS);
  }

  /** Once, until a batch has succeeded. */
  #logFailure({ reason, message }: Refusal): void {
    if (message !== this.#failure)
      this.context.log[reason === "INTERNAL" ? "error" : "warn"]({ namespace: this.name }, message);
    this.#failure = message;
  }

  /** Any session may have missed a grant, so all of them must resume. */
  #restart(refusal: Refusal): void {
    // A batch that timed out may still run. It must not collect the grants of sessions that come after.
    this.#route = this.context.newRoute();
    this.#backlog.abandon();
    this.#backlog = new Backlog(this.context.backlogs);
    this.#largeOpens.abandon();
    this.#largeOpens = new LargeOpens(this.context, this.#backlog, () => this.#wake());
    for (const session of [...this.#sessions.values()]) session.end(refusal);
  }

  #flush(): void {
    for (const session of this.#unflushed) session.flush();
    this.#unflushed.clear();
  }
}
