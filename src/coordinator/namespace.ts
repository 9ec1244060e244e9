import type { Log } from "../telemetry/log.js";
import { Backlog } from "./backlog.js";
import type { Peer } from "./frame.js";
import type { Limits } from "./limits.js";
import { Refusal, recovering } from "./refusal.js";
import type { LockRequest } from "./request-table.js";
import { Session, type SessionHost } from "./session.js";
import type { Batch, BatchResult, Command, EventKind, Store } from "./store.js";
import type { Proposal } from "./terms.js";

/** The longest that a grant waits for its coordinator when the hint is lost. */
const SWEEP_INTERVAL_MS = 250;
const RETRY_INTERVAL_MS = 100;

export interface NamespaceContext {
  store: Store;
  log: Log;
  limits: Limits;
  /** A name for grants to be left under, never used before. */
  newRoute(): string;
}

/** One namespace's sessions on this coordinator, and the loop that takes their commands to Redis a batch at a time. */
export class Namespace implements SessionHost {
  readonly limits: Limits;
  readonly #sessions = new Map<number, Session>();
  readonly #unflushed = new Set<Session>();
  readonly #awaitingBatch: (() => void)[] = [];
  #backlog = new Backlog();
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

  constructor(
    readonly name: string,
    readonly maxTtlMs: number,
    private readonly context: NamespaceContext,
  ) {
    this.limits = context.limits;
    this.#route = context.newRoute();
  }

  /** For how long neither this coordinator nor Redis has had a lease here. */
  get idleMs(): number {
    return this.#sessions.size > 0 ? 0 : performance.now() - this.#usedAt;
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
    this.#backlog.add(session, command);
    this.#pumping ??= this.#pump();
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

  async #pump(): Promise<void> {
    // Whatever else arrives in this turn of the event loop joins the batch.
    await new Promise(setImmediate);
    while (this.#backlog.length > 0 || this.#sweepWanted) {
      try {
        this.#deliver(await this.context.store.apply(this.#nextBatch()));
      } catch (error) {
        this.#fail(error);
        await new Promise(setImmediate);
      }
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
    }
    this.#epoch = result.epoch;
    this.#lastToken = Math.max(this.#lastToken, result.lastToken);
    this.#failure = "";
    if (nextSweepMs >= 0 || recoveryMs > 0) this.#usedAt = performance.now();
    this.#sweepWithin(nextSweepMs < 0 ? SWEEP_INTERVAL_MS : Math.min(nextSweepMs, SWEEP_INTERVAL_MS));
    if (!result.applied) this.#restart(recovering(cause, recoveryMs, result.silenceMs));

    for (let i = 0; i < events.length; i += 4) {
      const session = this.#sessions.get(events[i + 1] as number);
      session?.receive(events[i] as EventKind, events[i + 2] as number, events[i + 3] as number, result);
    }
  }

  #fail(error: unknown): void {
    const expected = error instanceof Refusal;
    const refusal = expected ? error : new Refusal("INTERNAL", "the coordinator failed; see its log");
    if (!expected) this.context.log.error({ namespace: this.name, err: error }, "a batch failed");
    else if (refusal.message !== this.#failure) this.context.log.warn({ namespace: this.name }, refusal.message);
    this.#failure = refusal.message;
    // The highest token seen must outlast an outage, however long.
    if (this.#epoch !== 0) this.#usedAt = performance.now();
    this.#restart(refusal);
    this.#sweepWithin(RETRY_INTERVAL_MS);
  }

  /** Any session may have missed a grant, so all of them must resume. */
  #restart(refusal: Refusal): void {
    // A batch that timed out may still run. It must not collect the grants of sessions that come after.
    this.#route = this.context.newRoute();
    this.#backlog = new Backlog();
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
