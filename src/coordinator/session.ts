import type { Metrics } from "../telemetry/metrics.js";
import type { Source } from "./backlog.js";
import type { Clock } from "./clock.js";
import { Frame, type Peer } from "./frame.js";
import { otherLimit } from "./kind.js";
import { type Limits, overLimit } from "./limits.js";
import { type Pause, recovering } from "./recovery/pause.js";
import { dropped, expired, Refusal, storeFull, violation } from "./refusal.js";
import { type LockRequest, RequestTable } from "./request-table.js";
import type { Command, LedgerEntry, StreamEvent } from "./store.js";
import { agreeTerms, type Owner, type Proposal, type Terms } from "./terms.js";

/** Roughly what a refusal or a release takes while it waits in a frame. */
const ANSWER_BYTES = 64;

/** What a session needs of its namespace. */
export interface SessionHost {
  readonly clock: Clock;
  readonly maxTtlMs: number;
  readonly limits: Limits;
  readonly metrics: Metrics;
  submit(session: Session, command: Command): void;
  /** Whether the backlog is too long to take another request from this session. */
  backlogged(session: Session): boolean;
  /** Has `flush` called once the work at hand is done. */
  flushSoon(session: Session): void;
  remove(session: Session): void;
}

/**
 * One stream's attachment to a lease. It turns requests into commands, and events into frames.
 *
 * A session never repairs doubt. If a batch fails or Redis forgets, it ends, and the client's resume settles what is
 * held. Methods throw a `Refusal` for a message out of order, and the caller then ends the session.
 */
export class Session implements Source {
  readonly leaseId: string;
  readonly stream: number;
  readonly #terms: Terms;
  readonly #owner: Owner;
  readonly #requests: RequestTable;
  #state: "opening" | "open" | "ended" = "opening";
  #closing = false;
  /** Whether the client has shown that it knows this stream to be the lease's. */
  #confirmed: boolean;
  #heardAt: number;
  #frame: Frame | undefined;
  /** The waits that were told of a pause, and must hear of its end. */
  #queuedInPause: { id: number; position: number }[] | undefined;

  constructor(
    private readonly host: SessionHost,
    private readonly peer: Peer,
    readonly handle: number,
    proposal: Proposal,
    requests: LockRequest[],
  ) {
    const grants = requests.filter((request) => request.token !== undefined);
    this.#terms = agreeTerms(proposal, host.maxTtlMs, grants.length > 0);
    this.leaseId = this.#terms.leaseId;
    this.stream = proposal.stream;
    this.#owner = proposal.owner;
    this.#confirmed = grants.length === 0;
    this.#requests = new RequestTable(host.limits, host.metrics, host.clock);
    this.#heardAt = host.clock.now();

    const waits = requests.filter((request) => request.token === undefined);
    for (const grant of grants) this.#addGrant(grant);
    const listed = [...grants, ...waits.filter((wait) => this.#addWait(wait))];
    const { ttlMs, graceMs } = this.#terms;
    host.submit(this, { type: "open", ttlMs, graceMs, owner: proposal.owner, requests: listed });
  }

  get requestCount(): number {
    return this.#requests.size;
  }

  get ended(): boolean {
    return this.#state === "ended";
  }

  get closing(): boolean {
    return this.#closing;
  }

  /** Whether its client may believe that it holds a lock. */
  get mayHold(): boolean {
    return !this.#closing && this.#requests.holds;
  }

  get ledgerEntry(): LedgerEntry {
    return { leaseId: this.leaseId, stream: this.stream, ttlMs: this.#terms.ttlMs, owner: this.#owner };
  }

  count(granted: boolean): number {
    return this.#requests.count(granted);
  }

  acquire(request: LockRequest): void {
    if (request.token !== undefined) throw violation("only the requests in open can have a token");
    // An id in use is a violation, however long the backlog.
    const shed = this.host.backlogged(this) && !this.#requests.has(request.id);
    const refusal = shed ? overLimit(this.host.limits, "backlog") : this.#requests.add(request);
    if (refusal) this.host.metrics.refusals.labels(refusal.reason).inc();
    if (refusal) this.#answerAtOnce().refused.push({ id: request.id, refusal });
    else this.#submit({ type: "acquire", request });
  }

  release(id: number): void {
    if (!this.#requests.has(id)) this.#answerAtOnce().released.push(id);
    else if (this.#requests.startRelease(id)) this.#submit({ type: "release", id });
  }

  keepAlive(number: number): void {
    if (this.#state === "opening") throw violation("keep_alive came before opened was sent");
    this.confirm(this.host.clock.now());
    this.#submit({ type: "keep_alive", number });
  }

  confirm(heardAt: number): void {
    this.#confirmed = true;
    this.#heardAt = heardAt;
  }

  close(): void {
    this.#submit({ type: "close" });
    this.#closing = true;
  }

  /**
   * The client's side has ended, as the transport read at `seenAt`.
   *
   * After an overdue keepalive the path may have gone dark first, and then the holder has not seen this end. An end
   * arrives before it is read, so one that was read in time came in time, however late it is passed on. No allowance is
   * made for a delay in reading it: nothing shows that the end was there any sooner.
   */
  drop(seenAt = this.host.clock.now()): void {
    if (this.#state === "ended" || this.#closing) return;
    const overdue = seenAt - this.#heardAt > this.#terms.keepAliveMs * 1.1 + 25;
    if (this.#confirmed && !overdue) this.#submit({ type: "drop" });
    this.end(dropped());
  }

  /** Leaves the lease as it is, to be resumed or to expire. */
  end(refusal?: Refusal): void {
    if (this.#state === "ended") return;
    this.flush();
    this.#state = "ended";
    this.host.remove(this);
    this.peer.end(refusal);
  }

  supersede(): void {
    this.end(new Refusal("STREAM_SUPERSEDED", "the lease has been opened with this stream number or a higher one"));
  }

  endIfSilent(now: number): void {
    if (now - this.#heardAt <= this.#terms.ttlMs) return;
    // Until `opened` the client has nothing to send, so the silence is not its own.
    if (this.#state === "open") this.end(expired());
    else this.end(new Refusal("STORE_UNAVAILABLE", "Redis did not answer within the TTL"));
  }

  flush(): void {
    const frame = this.#frame;
    if (!frame || this.#state !== "open") return;
    this.#frame = undefined;
    this.peer.send(frame);
  }

  /** A wait that times out from now on has found the lock held. */
  endPause(): void {
    for (const wait of this.#queuedInPause ?? [])
      if (this.#requests.awaits(wait.id)) this.#outgoing().queued.push(wait);
    this.#queuedInPause = undefined;
  }

  receive(event: StreamEvent, pause: Pause | undefined): void {
    switch (event.type) {
      case "granted":
        if (this.#requests.granted(event.id)) this.#outgoing().granted.push(event);
        break;
      case "released":
        this.#outgoing().released.push(...this.#requests.finishReleases(event.count));
        break;
      case "queued":
        this.#outgoing().queued.push({ id: event.id, position: event.position, pause });
        if (pause) this.#queuedInPause ??= [];
        if (pause) this.#queuedInPause?.push({ id: event.id, position: event.position });
        break;
      case "renewed":
        this.#outgoing().renewed = event.number;
        break;
      case "opened":
        this.#state = "open";
        this.#outgoing().opened = this.#terms;
        // Refusals may have been waiting in the frame for this.
        this.host.flushSoon(this);
        break;
      case "closed":
        this.#requests.finishAll();
        this.end();
        break;
      case "expired":
        this.end(expired());
        break;
      case "superseded":
        this.supersede();
        break;
      case "too_many_leases":
        this.end(overLimit(this.host.limits, "leases"));
        break;
      case "busy":
        this.#refuse(event.id, new Refusal("LOCK_BUSY", "the lock is held"));
        break;
      case "lost":
        this.#refuse(event.id, new Refusal("LOCK_LOST", "the grant ended before the lease was resumed"));
        break;
      case "recovering":
        this.#refuse(event.id, recovering(pause));
        break;
      case "crowded":
        this.#refuse(event.id, overLimit(this.host.limits, "waitersPerLock"));
        break;
      case "full":
        this.#refuse(event.id, storeFull());
        break;
      case "other_limit":
        this.#refuse(event.id, otherLimit(event.limit));
        break;
      case "revoked": {
        const message = event.byMaxHold ? "its maximum hold ran out" : "an operator revoked it";
        if (this.#requests.has(event.id)) this.#outgoing().revoked.push({ id: event.id, message });
        break;
      }
    }
  }

  /** Leaving a grant out would free it before its holder knew, so a bad one refuses the whole open. */
  #addGrant(grant: LockRequest): void {
    const { token = 0 } = grant;
    if (token < 1 || !Number.isSafeInteger(token)) throw new Refusal("INVALID_ARGUMENT", "a token is from 1 to 2^53");
    const refusal = this.#requests.add(grant);
    if (refusal) throw refusal;
  }

  /** Returns whether it was added. */
  #addWait(wait: LockRequest): boolean {
    const refusal = this.#requests.add(wait);
    if (refusal) this.#outgoing().refused.push({ id: wait.id, refusal });
    return !refusal;
  }

  #refuse(id: number, refusal: Refusal): void {
    this.host.metrics.refusals.labels(refusal.reason).inc();
    this.#requests.refused(id);
    this.#outgoing().refused.push({ id, refusal });
  }

  #submit(command: Command): void {
    if (this.#closing) throw violation("a message came after close");
    if (this.#state !== "ended") this.host.submit(this, command);
  }

  /** Until `opened` nothing can be sent, so answers that need no Redis pile up here. */
  #answerAtOnce(): Frame {
    const frame = this.#outgoing();
    const { limits } = this.host;
    const bytes = (frame.refused.length + frame.released.length) * ANSWER_BYTES;
    if (this.#state === "opening" && bytes > limits.bufferedBytes) throw overLimit(limits, "bufferedBytes");
    return frame;
  }

  #outgoing(): Frame {
    if (!this.#frame) {
      this.#frame = new Frame();
      this.host.flushSoon(this);
    }
    return this.#frame;
  }
}
