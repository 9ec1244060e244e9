import type { Log } from "../telemetry/log.js";
import type { Metrics } from "../telemetry/metrics.js";
import { Backlog } from "./backlog.js";
import type { Answer } from "./calls.js";
import type { Clock } from "./clock.js";
import { EarliestTimer } from "./earliest-timer.js";
import type { Peer } from "./frame.js";
import type { Limits } from "./limits.js";
import type { Measures } from "./measures.js";
import { type OpenContext, Opens } from "./opens.js";
import { OperationQueue } from "./operation-queue.js";
import type { InputOf, OperationName } from "./operations.js";
import { recovering } from "./recovery/pause.js";
import { PauseLog } from "./recovery/pause-log.js";
import { WaitingRoom } from "./recovery/waiting-room.js";
import { type Identity, Witness } from "./recovery/witness.js";
import { Refusal, shuttingDown } from "./refusal.js";
import type { LockRequest } from "./request-table.js";
import { Session, type SessionHost } from "./session.js";
import type { Batch, BatchResult, Command, SteadyResult, Store } from "./store.js";
import { BUSY_INTERVAL_MS, chooseGuest, IDLE_INTERVAL_MS, sweepIntervalMs } from "./sweeps.js";
import type { Proposal } from "./terms.js";

const RETRY_INTERVAL_MS = 100;

type Result = BatchResult | SteadyResult;

export interface NamespaceContext extends OpenContext {
  store: Store;
  log: Log;
  metrics: Metrics;
  measures: Measures;
  limits: Limits;
  identity: Identity;
  /** A name for a member or a route, never used before. It starts with the coordinator's id. */
  newName(): string;
  /** Redis may have forgotten something of a namespace, and so perhaps of all. */
  onRecovery(): void;
}

/** One namespace's sessions on this coordinator, and the loop that takes their commands to Redis a batch at a time. */
export class Namespace implements SessionHost {
  readonly clock: Clock;
  readonly limits: Limits;
  readonly metrics: Metrics;
  /** Which Redis server answered last. */
  server = "";
  readonly #sessions = new Map<number, Session>();
  readonly #unflushed = new Set<Session>();
  readonly #sweepTimer: EarliestTimer;
  readonly #operations: OperationQueue;
  readonly #witness: Witness;
  readonly #waitingRoom: WaitingRoom;
  readonly #pauseLog: PauseLog;
  #backlog: Backlog;
  #opens: Opens;
  #lastHandle = 0;
  #route: string;
  #pumping: Promise<void> | undefined;
  #sweepWanted = true;
  #sweptLast = false;
  #sweptAt = Number.NEGATIVE_INFINITY;
  #called = false;
  #usedAt: number;
  #failure = "";
  #state: "active" | "stopping" | "leaving" | "left" = "active";
  #leaseless = false;
  #unused = false;

  constructor(
    readonly name: string,
    readonly maxTtlMs: number,
    private readonly context: NamespaceContext,
  ) {
    this.clock = context.clock;
    this.#usedAt = this.clock.now();
    this.#sweepTimer = new EarliestTimer(this.clock, () => this.sweep());
    this.limits = context.limits;
    this.metrics = context.metrics;
    this.#backlog = new Backlog(context.backlogs);
    this.#opens = new Opens(context, this.#backlog, () => this.#wake());
    this.#route = context.newName();
    this.#witness = new Witness(name, context.newName(), maxTtlMs, context);
    // Only a batch may move to a new epoch, since every session must then resume.
    this.#operations = new OperationQueue(context, this.#witness, () => this.sweep());
    this.#waitingRoom = new WaitingRoom(this.clock);
    this.#pauseLog = new PauseLog(name, context);
  }

  get recovering(): boolean {
    return this.#pauseLog.paused;
  }

  /** For how long neither this coordinator nor Redis has had a lease here. */
  get idleMs(): number {
    return this.#sessions.size > 0 ? 0 : this.clock.now() - this.#usedAt;
  }

  /** For how long no coordinator has served a client here. */
  get unusedMs(): number {
    return this.#witness.unusedMs;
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
    this.#witness.ledger.supersede(session.leaseId, session.stream);
    return session;
  }

  submit(session: Session, command: Command): void {
    if (this.#waitingRoom.holds(session, command)) this.sweep();
    else this.#enqueue(session, command);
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
    if (!session.mayHold) return;
    this.#witness.ledger.add(session.ledgerEntry);
    // A recovery would wait for this entry, and only a sweep can settle it.
    this.#sweepTimer.within(BUSY_INTERVAL_MS);
  }

  sweep(): void {
    if (this.#state !== "active") return;
    this.#sweepWanted = true;
    this.#wake();
  }

  /** Runs one operation beside the batches. Rejects with a `Refusal`. */
  async call<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<Answer<Name>> {
    this.#called = true;
    this.#sweepTimer.within(IDLE_INTERVAL_MS);
    if (!this.#waitingRoom.open && this.#state === "active") {
      this.sweep();
      await this.#waitingRoom.untilOpen();
    }
    this.#usedAt = this.clock.now();
    return await this.#operations.run(name, input).catch((error) => {
      if (error.reason === "INTERNAL") this.#logFailure(error);
      throw error;
    });
  }

  /** Sends the commands already submitted, and then leaves the roster. Its sessions must have ended. */
  async stop(): Promise<void> {
    this.#state = "stopping";
    this.#sweepWanted = false;
    this.#sweepTimer.stop();
    this.#waitingRoom.fail(shuttingDown());
    // Its last report must have all that it has answered.
    await Promise.all([this.#pumping, this.#operations.stop()]);
    if (this.#witness.epoch === 0) return;
    this.#state = "leaving";
    this.#witness.startReport([], true);
    this.#wake();
    await this.#pumping;
    this.#state = "left";
  }

  #enqueue(session: Session, command: Command): void {
    if (!this.#opens.accept(session, command)) this.#backlog.add(session, command);
    this.#wake();
  }

  #wake(): void {
    if (this.#state !== "left") this.#pumping ??= this.#pump();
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

  #sendNext(): Promise<Result | undefined> | undefined {
    const leaving = this.#state === "leaving" && this.#witness.reporting;
    const wanted = this.#backlog.length > 0 || this.#sweepWanted || this.#opens.length > 0 || leaving;
    return wanted ? this.#send(this.#nextBatch()) : undefined;
  }

  /** Resolves with undefined if the batch failed. */
  async #send(batch: Batch): Promise<Result | undefined> {
    // A sweep may have a large lease to end, so it shares no batch with a large open unless sweeps never stop.
    const opensDone = this.#opens.addTo(batch.commands, !batch.sweep || this.#sweptLast);
    this.#backlog.addTo(batch.commands);
    this.#sweptLast = batch.sweep;
    let result: Result | undefined;
    try {
      const sentAt = this.clock.now();
      result = await this.context.store.apply(batch);
      this.metrics.redisLatency.observe((this.clock.now() - sentAt) / 1_000);
      if (batch.commands.length > 0) this.metrics.batchSize.observe(batch.commands.length);
      if (result.phase !== "steady") this.#takeNote(batch, sentAt, result);
      else if (this.#witness.seeSteady(batch, sentAt, result)) this.sweep();
    } catch (error) {
      this.#fail(error);
      await new Promise(setImmediate);
    }
    opensDone?.();
    return result;
  }

  #nextBatch(): Batch {
    const now = this.clock.now();
    const sweep = this.#sweepWanted || (this.#state === "active" && now - this.#sweptAt >= BUSY_INTERVAL_MS);
    if (sweep) {
      this.#sweptAt = now;
      this.#sweepTimer.clear();
    }
    const used = this.#called || this.#sessions.size > 0;
    this.#sweepWanted = this.#called = false;
    const mayInvite = (sweep || this.#state === "leaving") && !this.recovering;
    return Object.assign(this.#witness.known(), this.#witness.forBatch(sweep), {
      route: this.#route,
      maxLeases: this.limits.leases,
      maxWaiters: this.limits.waitersPerLock,
      sweep,
      used,
      unused: this.#unused,
      invite: mayInvite ? chooseGuest(this.#witness, this.context.store.peers()) : undefined,
      commands: this.#backlog.takeKeepAlives(),
    });
  }

  #takeNote(batch: Batch, sentAt: number, result: BatchResult): void {
    const { pause, nextSweepMs, phase } = result;
    if (result.counts) this.context.measures.record(this.name, result.counts);
    const wasPaused = this.recovering;
    const urgent = this.#witness.seeBatch(batch, sentAt, result);
    const newEpoch = result.epoch !== batch.epoch;
    this.#pauseLog.see(batch.epoch, result);
    this.#failure = "";
    this.server = result.server;
    if (newEpoch && batch.epoch !== 0) this.context.onRecovery();
    this.#unused = pause?.unused ?? false;
    this.#leaseless = nextSweepMs < 0;
    if (!this.#leaseless || pause || result.hasTtlValues) this.#usedAt = this.clock.now();
    if (!result.applied && (newEpoch || batch.commands.length > 0)) this.#restart(recovering(pause, 0));
    if (newEpoch && (pause?.cause || this.#state === "leaving")) {
      const unopened = [...this.#sessions.values()].filter((session) => session.mayHold);
      this.#witness.startReport(
        unopened.map((session) => session.ledgerEntry),
        this.#state === "leaving",
      );
    }
    // After this batch's grants have been passed on.
    if (wasPaused && !pause) setImmediate(() => this.#announceEnd());
    this.#waitingRoom.see(phase, (session, command) => this.#enqueue(session, command));
    if (urgent || this.#witness.reporting || (wasPaused && !pause)) this.sweep();
    const busy = this.#witness.ledger.size > 0;
    this.#sweepTimer.within(
      sweepIntervalMs(result, { busy, open: this.#waitingRoom.open, viewMs: this.#witness.viewMs }),
    );
  }

  #announceEnd(): void {
    if (!this.recovering) for (const session of this.#sessions.values()) session.endPause();
  }

  #deliver(result: Result): void {
    try {
      for (const event of result.events) this.#sessions.get(event.handle)?.receive(event, result.pause);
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
    // What this coordinator remembers must outlast an outage, however long.
    if (this.#witness.epoch !== 0) this.#usedAt = this.clock.now();
    if (this.#state === "leaving") this.#state = "left";
    this.#waitingRoom.fail(refusal);
    this.#restart(refusal);
    this.#sweepTimer.within(RETRY_INTERVAL_MS);
  }

  /** Once, until a batch has succeeded. */
  #logFailure({ reason, message }: Refusal): void {
    if (message !== this.#failure)
      this.context.log[reason === "INTERNAL" ? "error" : "warn"]({ namespace: this.name }, message);
    this.#failure = message;
  }

  /** Any session that Redis may have heard of may have missed a grant, so all of those must resume. */
  #restart(refusal: Refusal): void {
    // A batch that timed out may still run. It must not collect the grants of sessions that come after.
    this.#route = this.context.newName();
    this.#backlog.abandon();
    this.#backlog = new Backlog(this.context.backlogs);
    this.#opens.abandon();
    this.#opens = new Opens(this.context, this.#backlog, () => this.#wake());
    for (const session of [...this.#sessions.values()]) if (!this.#waitingRoom.has(session)) session.end(refusal);
  }

  #flush(): void {
    for (const session of this.#unflushed) session.flush();
    this.#unflushed.clear();
  }
}
