import type { LeaseRequest, LeaseRequest_Open, LeaseResponse } from "../../../proto/typescript/gen/tenure/v1/lock.js";
import type { Moment, Timer } from "../clock.js";
import { type TenureError, UnavailableError } from "../errors.js";
import type { Runtime } from "../runtime.js";
import { MAX_LOOKUP_WAIT_MS, Turns } from "./addresses.js";
import { Round, stallLimitMs } from "./round.js";
import { MAX_SILENCE_MS, Stream, type StreamListener } from "./stream.js";
import type { Connection } from "./transport.js";

const MIN_ATTEMPT_MS = 100;
const MAX_ATTEMPT_MS = 8_000;
const RESUME_MS_PER_REQUEST = 0.1;
const CROWDED_CONNECT_MS = 3_000;
const MAX_UNANSWERED_ATTEMPTS = 4;
const FIRST_BACKOFF_MS = 20;
const MAX_BACKOFF_MS = 2_000;
const MAX_BACKOFF_WITH_LEASE_MS = 200;
/** A coordinator that answers will grant as soon as Redis is back. */
const MAX_BACKOFF_WITHOUT_REDIS_MS = 400;

export interface LinkListener {
  /** How long the lease has left. */
  remainingMs(): number;
  /** The TTL in force, or else the one asked for. */
  ttlMs(): number | undefined;
  /** Whether the lease has any request. */
  wanted(): boolean;
  buildOpen(streamNumber: number): LeaseRequest_Open;
  /** Of a frame that is not `current`, only a renewal or a loss counts: a later open may overrule the rest. */
  frame(frame: LeaseResponse, renewedAt: Moment | undefined, current: boolean): void;
  /** The stream ended in a way that the coordinator may take for a drop. */
  broke(): void;
  interrupted(error: TenureError): void;
  /** An idle stream is gone. That is no outage, and the link opens no other until `connect`. */
  lapsed(): void;
  /** Nobody has answered for a round, but it is too soon to say that nobody will. */
  unanswered(error: TenureError): void;
  /** Every address has been tried in vain. The link goes on trying until `disconnect`. */
  failed(error: TenureError): void;
}

/**
 * Keeps a lease attached to some coordinator.
 *
 * Only the newest stream carries requests. Older ones that went silent stay open until a newer one is answered: closing
 * one could count as a drop, and if it was only slow, its renewals keep the lease alive meanwhile.
 */
export class Link implements StreamListener {
  /** Why no stream is ready, if one has failed since the last was. */
  outage: TenureError | undefined;
  #current: Stream | undefined;
  #older: Stream[] = [];
  /** A connection that has just shown that it works, for the next stream. */
  #spare: Connection | undefined;
  /** The attempt that took the spare with no lease to renew. A balancer may have forgotten that connection. */
  #onIdleConnection: Stream | undefined;
  readonly #turns = new Turns();
  #lastNumber = 0;
  #round = new Round();
  /** How many have failed since a stream was last ready. */
  #rounds = 0;
  #silentSince: number | undefined;
  #stallTimer: Timer | undefined;
  #retryTimer: Timer | undefined;
  #closing: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly listener: LinkListener,
  ) {}

  get ready(): boolean {
    return this.#current?.opened ?? false;
  }

  connect(): void {
    this.#current?.keepProcessAlive(true);
    if (!this.#current && !this.#retryTimer) this.#attempt();
  }

  /** Nothing is wanted until the next `connect`. An open stream stays, but lets the process exit. */
  idle(): void {
    if (!this.#current?.opened) return;
    this.#current.idle = true;
    this.#current.keepProcessAlive(false);
  }

  /** Gives up an idle stream, and keeps its connection for the next. */
  abandon(): void {
    if (!this.#current?.idle) return;
    this.#keepSpare(this.#current.connection);
    this.#lapse(this.#current);
  }

  send(frame: LeaseRequest): void {
    this.#current?.send(frame);
  }

  /** Sends a keepalive ahead of its time. A stream that is not open yet will renew by opening. */
  renew(): void {
    if (this.ready) this.#current?.keepAlive();
  }

  /** Has the coordinator restate the lease, on a new stream. */
  resume(): void {
    if (!this.#current?.opened) return;
    this.#older.push(this.#current);
    this.#open();
  }

  /** Ends the lease, and with it everything that keeps the process alive. */
  disconnect(): void {
    this.runtime.clock.clearTimer(this.#retryTimer);
    const current = this.#current;
    for (const stream of this.#older.splice(0)) stream.cancel();
    this.#current = this.#retryTimer = undefined;
    this.#forgetFailures();
    if (current) this.#closing = Promise.all([this.#closing, this.#close(current)]).then(() => {});
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.disconnect();
    this.#keepSpare(undefined);
    await this.#closing;
  }

  frame(stream: Stream, frame: LeaseResponse, renewedAt: Moment | undefined): void {
    if (frame.opened) {
      // Redis now ignores these, so closing them is no drop.
      for (const older of this.#older) if (older.number < stream.number) older.cancel();
      this.#older = this.#older.filter((older) => older.number >= stream.number);
      if (stream === this.#current) {
        this.#forgetFailures();
        this.#keepSpare(undefined);
      }
    }
    // If new connections fail while this one works, its coordinator would renew a lease that nobody can use.
    if (stream !== this.#current) this.#keepSpare(stream.connection);
    this.listener.frame(frame, renewedAt, stream === this.#current);
  }

  silent(stream: Stream, error: TenureError, silentMs: number): void {
    if (stream !== this.#current) return;
    if (stream.idle && !this.listener.wanted()) {
      this.#lapse(stream);
      return;
    }
    this.#silentSince ??= this.runtime.clock.monotonic() - silentMs;
    this.#older.push(stream);
    const unanswered = this.#older.filter((older) => !older.opened);
    if (unanswered.length > MAX_UNANSWERED_ATTEMPTS) this.#forget(unanswered[0] as Stream);
    this.#retry(stream, error, true);
  }

  ended(stream: Stream, error: TenureError): void {
    if (stream === this.#current && stream.idle) {
      // An expiry comes of a pause of this process, and says nothing against the connection.
      if (error.reason === "LEASE_EXPIRED") this.#keepSpare(stream.connection);
      this.#lapse(stream);
      return;
    }
    this.#forget(stream);
    if (stream.opened && (error.reason === "UNREACHABLE" || error.reason === "STREAM_DROPPED")) this.listener.broke();
    if (stream !== this.#current) return;
    if (stream === this.#onIdleConnection && !stream.opened && error.reason === "UNREACHABLE") this.#redial();
    else this.#retry(stream, error, false);
  }

  #lapse(stream: Stream): void {
    stream.cancel();
    this.#current = undefined;
    this.listener.lapsed();
  }

  #forget(stream: Stream): void {
    this.#older = this.#older.filter((older) => older !== stream);
    stream.cancel();
  }

  #forgetFailures(): void {
    this.runtime.clock.clearTimer(this.#stallTimer);
    this.outage = this.#silentSince = undefined;
    this.#round = new Round();
    this.#rounds = 0;
  }

  /** That failure says nothing of the coordinator, so it is no outage and no part of a round. */
  #redial(): void {
    this.#current = undefined;
    this.#attempt();
  }

  #retry(stream: Stream, error: TenureError, silent: boolean): void {
    const { addresses } = this.runtime.transport;
    const round = this.#round;
    this.#current = undefined;
    this.outage = error;
    // The first request on an idle stream counts as an attempt.
    const interrupted = stream.opened && !stream.idle;
    const roundOver = !interrupted && round.fail(stream.connection.address, error, silent, addresses.current);
    if (roundOver) this.#rounds++;
    this.#retryTimer = this.runtime.clock.setTimeout(() => this.#attempt(), roundOver ? this.#backoffMs(error) : 0);
    if (interrupted) this.listener.interrupted(error);
    else if (roundOver) this.#endRound(round.error as TenureError, round.mayBeStall);
    // Or each further IP of a name would add to the overrun of a timed wait.
    else if (silent && round.failures >= addresses.given.length) this.listener.unanswered(error);
  }

  #endRound(error: TenureError, mayBeStall: boolean): void {
    const { clock } = this.runtime;
    this.outage = error;
    this.#round = new Round();
    clock.clearTimer(this.#stallTimer);
    const leftMs = (this.#silentSince ?? 0) + stallLimitMs(this.listener.ttlMs()) - clock.monotonic();
    if (mayBeStall && leftMs > 0) {
      this.#stallTimer = clock.setTimeout(() => this.listener.failed(error), leftMs);
      this.listener.unanswered(error);
    } else {
      this.listener.failed(error);
    }
  }

  /** Each round looks the names up first, but a lease cannot wait long for that. */
  #attempt(): void {
    const { clock, transport } = this.runtime;
    const due = !this.#round.lookedUp && (!this.#spare || this.outage);
    if (due) this.#round.lookedUp = true;
    const lookup = due && transport.addresses.lookUp();
    if (!lookup) {
      this.#open();
      return;
    }
    const timer = clock.setTimeout(() => this.#open(), this.listener.remainingMs() / 10 || MAX_LOOKUP_WAIT_MS);
    this.#retryTimer = timer;
    void lookup.then(() => this.#retryTimer === timer && this.#open());
  }

  #open(): void {
    this.runtime.clock.clearTimer(this.#retryTimer);
    this.#retryTimer = undefined;
    const connection = this.#spare ?? this.#nextConnection();
    const open = this.listener.buildOpen(++this.#lastNumber);
    this.#current = new Stream(
      this.runtime.clock,
      connection,
      open,
      this.#attemptTimeoutMs() + this.#resumeMs(open),
      this,
    );
    this.#onIdleConnection = this.#spare && this.#older.length === 0 ? this.#current : undefined;
    this.#keepSpare(undefined);
  }

  /**
   * When a coordinator dies, its whole crowd arrives at the next one, and a second connection each would swamp that.
   * A lone address may be a balancer, where a new connection is the only way to another coordinator.
   */
  #nextConnection(): Connection {
    const addresses = this.runtime.transport.addresses.current;
    const address = this.#turns.next(addresses);
    const last = this.#older.findLast(
      ({ opened, connection }) => !opened && connection.address === address,
    )?.connection;
    return last && addresses.length > 1 && last.ageMs < CROWDED_CONNECT_MS
      ? last
      : this.runtime.transport.dial(address);
  }

  #keepSpare(connection: Connection | undefined): void {
    if (connection === this.#spare) return;
    connection?.join(this);
    this.#spare?.leave(this);
    this.#spare = connection;
  }

  /** While the lease lasts there must be time to try the others. It grows, or a slow coordinator never gets to answer. */
  #attemptTimeoutMs(): number {
    const remainingMs = this.listener.remainingMs();
    const shareMs = remainingMs * (this.#triesSurvivor ? 2 / 3 : 1 / 3);
    const first = remainingMs > 0 ? Math.min(Math.max(shareMs, MIN_ATTEMPT_MS), MAX_SILENCE_MS) : 2_000;
    return Math.min(first * 1.5 ** this.#rounds, remainingMs > 0 ? MAX_SILENCE_MS : MAX_ATTEMPT_MS);
  }

  /** The only other address has just failed this lease, and this one may be busy with all of that one's clients. */
  get #triesSurvivor(): boolean {
    const firstAttempt = this.outage !== undefined && this.#rounds === 0 && this.#round.failures === 0;
    return firstAttempt && this.runtime.transport.addresses.current.length === 2;
  }

  /** A large lease takes a while to restate, and a second attempt would only queue behind the first. */
  #resumeMs({ requests }: LeaseRequest_Open): number {
    return requests.length * RESUME_MS_PER_REQUEST;
  }

  #backoffMs(error: TenureError): number {
    const remainingMs = this.listener.remainingMs();
    const unhurried = error.reason === "STORE_UNAVAILABLE" ? MAX_BACKOFF_WITHOUT_REDIS_MS : MAX_BACKOFF_MS;
    const longest = remainingMs > 0 ? Math.min(remainingMs / 4 + 5, MAX_BACKOFF_WITH_LEASE_MS) : unhurried;
    const jittered = Math.min(FIRST_BACKOFF_MS * 2 ** this.#rounds, longest) * (0.5 + this.runtime.random() / 2);
    // A recovery says when to ask again.
    if (error instanceof UnavailableError && error.reason === "RECOVERING") return error.retryAfterMs + jittered / 4;
    return jittered;
  }

  async #close(stream: Stream): Promise<void> {
    // An attempt has the lease's last word only if it gets through, which is not worth waiting for.
    if (stream.opened && (await stream.close()) && !this.#closed) this.#keepSpare(stream.connection);
    stream.cancel();
  }
}
