import type { Log } from "../telemetry/log.js";
import type { Metrics } from "../telemetry/metrics.js";
import { BATCH_COMMANDS, Backlog, sizeOf } from "./backlog.js";
import { resultOf } from "./calls.js";
import type { Peer } from "./frame.js";
import type { Limits } from "./limits.js";
import { measureBatch, measureCall } from "./measures.js";
import { Refusal, recovering } from "./refusal.js";
import type { LockRequest } from "./request-table.js";
import { Session, type SessionHost } from "./session.js";
import type { Batch, BatchResult, Command, EventKind, Operation, Store, Subject } from "./store.js";
import type { Proposal } from "./terms.js";
import { Turnstile } from "./turnstile.js";

/** The longest that a grant waits for its coordinator when the hint is lost. */
const SWEEP_INTERVAL_MS = 250;
/** With no lease there is nothing to collect. This still reports the highest token within the shortest recovery. */
const VACANT_SWEEP_INTERVAL_MS = 1_000;
const RETRY_INTERVAL_MS = 100;
/** Enough to hide the way to Redis, and few enough that a batch of keepalives never queues long behind them. */
const CALLS_AT_ONCE = 8;

export interface NamespaceContext {
  store: Store;
  log: Log;
  metrics: Metrics;
  limits: Limits;
  /** The size of all the namespaces' backlogs. */
  backlogs: { size: number };
  largeOpens: { holders: Turnstile; others: Turnstile };
  /** A name for grants to be left under, never used before. */
  newRoute(): string;
}

/** One namespace's sessions on this coordinator, and the loop that takes their commands to Redis a batch at a time. */
export class Namespace implements SessionHost {
  readonly limits: Limits;
  readonly metrics: Metrics;
  recovering = false;
  readonly #sessions = new Map<number, Session>();
  readonly #unflushed = new Set<Session>();
  readonly #awaitingBatch: (() => void)[] = [];
  readonly #largeOpens: { session: Session; command: Command; done(): void }[] = [];
  readonly #calls = new Turnstile(250, CALLS_AT_ONCE);
  #backlog: Backlog;
  #lastHandle = 0;
  #route: string;
  #epoch = 0;
  #lastToken = 0;
  #pumping: Promise<void> | undefined;
  #sweepWanted = true;
  #sweepTimer: NodeJS.Timeout | undefined;
  #sweepAt = Number.POSITIVE_INFINITY;
  #usedAt = performance.now();
  #failure = "";
  #stopped = false;
  #leaseless = false;

  constructor(
    readonly name: string,
    readonly maxTtlMs: number,
    private readonly context: NamespaceContext,
  ) {
    this.limits = context.limits;
    this.metrics = context.metrics;
    this.#backlog = new Backlog(context.backlogs);
    this.#route = context.newRoute();
  }

  /** For how long neither this coordinator nor Redis has had a lease here. */
  get idleMs(): number {
    return this.#sessions.size > 0 ? 0 : performance.now() - this.#usedAt;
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
    if (command[0] === "open" && command[4].length > BATCH_COMMANDS) {
      const holder = command[4].some(([, , , token]) => token > 0);
      void this.#submitLargeOpen(session, command, holder);
      return;
    }
    this.#backlog.add(session, command);
    this.#pumping ??= this.#pump();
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
    this.#pumping ??= this.#pump();
  }

  /** Runs one operation beside the batches. Rejects with a `Refusal`. */
  async call<Result>(subject: Subject, operation: Operation): Promise<Result> {
    await this.settle();
    const reply = await this.#calls.pass(() => {
      const known = { namespace: this.name, epoch: this.#epoch, lastToken: this.#lastToken, maxTtlMs: this.maxTtlMs };
      return this.context.store.call(subject, { ...operation, ...known });
    });
    // Not the epoch: only a batch may move to a new one, since every session must then resume.
    this.#lastToken = Math.max(this.#lastToken, reply.lastToken);
    this.#usedAt = performance.now();
    measureCall(this.metrics, reply);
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
    clearTimeout(this.#sweepTimer);
    await this.#pumping;
  }

  /** An open cannot be split among batches, and all namespaces share Redis's one thread. */
  async #submitLargeOpen(session: Session, command: Command, holder: boolean): Promise<void> {
    const { backlogs, largeOpens } = this.context;
    const backlog = this.#backlog;
    backlog.block(session);
    backlogs.size += sizeOf(command);
    await (holder ? largeOpens.holders : largeOpens.others).pass(async () => {
      if (backlog !== this.#backlog) return;
      if (session.ended && !session.closing) return backlog.discard(session);
      const start = performance.now();
      await new Promise<void>((done) => {
        this.#largeOpens.push({ session, command, done });
        this.#pumping ??= this.#pump();
      });
      // Redis gets as long again for everyone else, and for the clean-up that such leases bring.
      if (!holder) await new Promise((resolve) => setTimeout(resolve, performance.now() - start).unref());
    });
    backlogs.size -= sizeOf(command);
  }

  async #pump(): Promise<void> {
    // Whatever else arrives in this turn of the event loop joins the batch.
    await new Promise(setImmediate);
    let sweptLast = false;
    while (this.#backlog.length > 0 || this.#sweepWanted || this.#largeOpens.length > 0) {
      const batch = this.#nextBatch();
      // A sweep may have a large lease to end, so the two do not share a batch unless sweeps never stop.
      const large = batch.sweep && !sweptLast ? undefined : this.#largeOpens.shift();
      sweptLast = batch.sweep;
      if (large) {
        const { session, command } = large;
        batch.runs.push([session.handle, session.leaseId, session.stream, [command]]);
        this.#backlog.unblock(session);
      }
      try {
        const startedAt = performance.now();
        const result = await this.context.store.apply(batch);
        measureBatch(this.context, batch, result, startedAt);
        this.#deliver(result);
      } catch (error) {
        this.#fail(error);
        await new Promise(setImmediate);
      }
      large?.done();
      while (this.#awaitingBatch.length > 0) this.#awaitingBatch.pop()?.();
    }
    this.#pumping = undefined;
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
      runs: this.#backlog.take(),
    };
  }

  #deliver(result: BatchResult): void {
    const { events, cause, recoveryMs, nextSweepMs } = result;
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
    if (nextSweepMs >= 0 || recoveryMs > 0 || result.hasMemos) this.#usedAt = performance.now();
    this.#leaseless = nextSweepMs < 0;
    this.#sweepWithin(this.#leaseless ? VACANT_SWEEP_INTERVAL_MS : Math.min(nextSweepMs, SWEEP_INTERVAL_MS));
    if (!result.applied) this.#restart(recovering(cause, recoveryMs, result.silenceMs));

    for (let i = 0; i < events.length; i += 4) {
      const session = this.#sessions.get(events[i + 1] as number);
      session?.receive(events[i] as EventKind, events[i + 2] as number, events[i + 3] as number, result);
    }
  }

  #fail(error: unknown): void {
    this.metrics.redisFailures.inc();
    const expected = error instanceof Refusal;
    const refusal = expected ? error : new Refusal("INTERNAL", "the coordinator failed; see its log");
    if (!expected) this.context.log.error({ namespace: this.name, err: error }, "a batch failed");
    else if (refusal.message !== this.#failure) this.context.log.warn({ namespace: this.name }, refusal.message);
    this.#failure = refusal.message;
    this.#leaseless = false;
    // The highest token seen must outlast an outage, however long.
    if (this.#epoch !== 0) this.#usedAt = performance.now();
    this.#restart(refusal);
    this.#sweepWithin(RETRY_INTERVAL_MS);
  }

  /** Any session may have missed a grant, so all of them must resume. */
  #restart(refusal: Refusal): void {
    // A batch that timed out may still run. It must not collect the grants of sessions that come after.
    this.#route = this.context.newRoute();
    this.#backlog.abandon();
    this.#backlog = new Backlog(this.context.backlogs);
    for (const { done } of this.#largeOpens.splice(0)) done();
    for (const session of [...this.#sessions.values()]) session.end(refusal);
  }

  #flush(): void {
    for (const session of this.#unflushed) session.flush();
    this.#unflushed.clear();
  }

  #sweepWithin(ms: number): void {
    const at = performance.now() + ms;
    if (this.#stopped || at >= this.#sweepAt - 1) return;
    clearTimeout(this.#sweepTimer);
    this.#sweepAt = at;
    this.#sweepTimer = setTimeout(() => {
      this.#sweepAt = Number.POSITIVE_INFINITY;
      this.sweep();
    }, ms);
  }
}
