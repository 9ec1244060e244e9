import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { fromDuration, toDuration } from "../../../proto/typescript/duration.js";
import { ErrorReason } from "../../../proto/typescript/gen/tenure/v1/error_reason.js";
import type {
  LeaseRequest_Open,
  LeaseResponse,
  LeaseResponse_Refused,
} from "../../../proto/typescript/gen/tenure/v1/lock.js";
import { type Clock, type Moment, queueMicrotask, type Timer } from "../clock.js";
import { Link, type LinkListener } from "../connection/link.js";
import { ClientClosedError, errorFor, type Reason, type TenureError, UnavailableError } from "../errors.js";
import type { AcquireOptions, ConnectOptions } from "../options.js";
import type { Runtime } from "../runtime.js";
import { Deadline } from "./deadline.js";
import { Grant, type Grantor, lossOf } from "./grant.js";
import { FRAME_COMMANDS, Outbox } from "./outbox.js";
import { Pulse } from "./pulse.js";
import { Request, type RequestHost } from "./request.js";

/** An open stream keeps the process alive, so an idle lease ends after this long. The next acquire starts it again. */
const LINGER_MS = 250;
const LAST_REQUEST_ID = 2 ** 32 - 1;
const REQUESTS_PER_MAP = 4_096;

export interface LeaseObserver {
  connected(): void;
  disconnected(error: TenureError): void;
  failed(error: TenureError): void;
  deadlineMoved(): void;
  pulsed?(): void;
}

/** All that one client holds and awaits. It is the truth that each new stream restates to the coordinator. */
export class Lease implements LinkListener, RequestHost, Grantor {
  terms: { ttlMs: number; graceMs: number } | undefined;
  readonly clock: Clock;
  readonly deadline: Deadline;
  readonly #secret = randomBytes(16);
  readonly #pulse: Pulse;
  readonly #link: Link;
  readonly #outbox: Outbox;
  #requests = new Map<number, Request>();
  #lastId = 0;
  #lingerTimer: Timer | undefined;
  #state: "open" | "closing" | "closed" = "open";

  constructor(
    runtime: Runtime,
    private readonly options: ConnectOptions,
    private readonly observer: LeaseObserver,
  ) {
    this.clock = runtime.clock;
    this.deadline = new Deadline(this.clock, () => this.#expire());
    this.#pulse = new Pulse(
      this.clock,
      () => this.#link.renew(),
      () => {
        this.deadline.check();
        this.observer.pulsed?.();
      },
    );
    this.#link = new Link(runtime, this);
    this.#outbox = new Outbox(this.#link);
  }

  /** Opens a stream with no requests, to learn whether anyone answers. */
  probe(): void {
    this.#link.wake();
  }

  acquire(names: readonly string[], options: AcquireOptions): Promise<Grant> {
    return new Promise((resolve, reject) => {
      if (this.#state !== "open") throw new ClientClosedError();
      options.signal?.throwIfAborted();
      do this.#lastId = (this.#lastId % LAST_REQUEST_ID) + 1;
      while (this.#requests.has(this.#lastId));
      // V8 chains a map's discarded tables, so once one is old, every request after it survives the minor collections.
      if (this.#lastId % REQUESTS_PER_MAP === 0 && this.#requests.size < REQUESTS_PER_MAP)
        this.#requests = new Map(this.#requests);
      const request = new Request(this, this.#lastId, names, options, resolve, reject);
      this.#requests.set(request.id, request);
      this.#outbox.acquire(request);
      this.#link.wake();
    });
  }

  /** Ends every wait and takes no more. Returns the grants, which are renewed until `close`. */
  stopAcquiring(): Grant[] {
    if (this.#state === "open") this.#state = "closing";
    for (const request of this.#requests.values()) if (request.waiting) request.giveUp(new ClientClosedError());
    return [...this.#requests.values()].flatMap(({ state, grant }) => (state === "held" && grant ? grant : []));
  }

  async close(): Promise<void> {
    this.stopAcquiring();
    this.#state = "closed";
    this.#lose([...this.#requests.values()], "the client was closed");
    this.#forgetReleases();
    this.clock.clearTimer(this.#lingerTimer);
    this.deadline.clear();
    this.#pulse.stop();
    await this.#link.close();
  }

  trouble(): TenureError | undefined {
    return this.#link.trouble;
  }

  withdraw(request: Request): void {
    // With no lease left, and no stream that could renew it, there is nothing to tell anyone.
    const unknown = request.state === "unsent" || (this.#link.trouble && this.deadline.remainingMs === 0);
    request.state = "releasing";
    if (unknown) this.#forget(request);
    else this.#outbox.release(request.id);
  }

  get vouchedMs(): number {
    return this.#pulse.vouchedMs;
  }

  confirm(): Promise<boolean> | true {
    return this.#pulse.prove();
  }

  release(id: number): Promise<void> {
    return new Promise((resolve) => {
      const request = this.#requests.get(id);
      if (!request) return resolve();
      request.onReleased = resolve;
      this.withdraw(request);
    });
  }

  lose(id: number, cause: string): void {
    const request = this.#requests.get(id);
    if (request) this.#lose([request], cause);
  }

  remainingMs(): number {
    return this.deadline.remainingMs;
  }

  describe(stream: number): LeaseRequest_Open {
    const requests = [];
    let unanswered = 0;
    for (const request of this.#requests.values()) {
      if (request.state === "held" && request.grant?.sureMs === 0) this.#leaveOut(request, request.grant);
      if (request.state === "releasing") continue;
      // What the coordinator has accepted is sure to fit in one frame. The rest can follow.
      const accepted = request.state === "queued" || request.state === "held";
      if (!accepted) unanswered += request.bulk;
      if (!accepted) request.state = unanswered > FRAME_COMMANDS ? "unsent" : "sent";
      if (request.state !== "unsent") requests.push(request.toWire());
    }
    const { ttlMs, dropGraceMs, label = "" } = this.options;
    const owner = { host: hostname(), pid: process.pid, label };
    return {
      secret: this.#secret,
      stream,
      ttl: toDuration(ttlMs),
      dropGrace: toDuration(dropGraceMs),
      owner,
      requests,
    };
  }

  frame(frame: LeaseResponse, renewedAt: Moment | undefined, current: boolean): void {
    const { opened } = frame;
    const earlierTtlMs = this.terms?.ttlMs ?? 0;
    if (opened) {
      this.terms = { ttlMs: fromDuration(opened.ttl) as number, graceMs: fromDuration(opened.dropGrace) ?? 0 };
      this.#pulse.start(this.terms);
    }
    // Before the renewal, which must not extend a grant that the same frame says is gone.
    for (const refused of frame.refused) this.#refused(refused, current);
    for (const { id, message } of frame.revoked) this.#revoked(this.#requests.get(id), message);
    if (this.#state === "closed") return;
    if (renewedAt && this.terms) {
      this.deadline.renew(renewedAt, this.terms.ttlMs, this.terms.ttlMs < earlierTtlMs);
      this.#pulse.renewed(renewedAt);
      this.observer.deadlineMoved();
    }
    if (!current || !this.#link.ready) return;

    for (const { id, position, recovery } of frame.queued) {
      this.#stillWaiting(id)?.queued(position, fromDuration(recovery) ?? 0);
    }
    if (frame.granted.length > 0) this.#granted(frame.granted);
    for (const id of frame.released) this.#forget(this.#requests.get(id));
    if (opened) this.#catchUp();
  }

  broke(): void {
    // After a stall the break may be old news.
    this.deadline.shorten(Math.min(((this.terms?.graceMs ?? 0) * 2) / 3, this.vouchedMs));
    this.observer.deadlineMoved();
  }

  interrupted(error: TenureError): void {
    for (const request of this.#requests.values()) if (request.waiting && request.overdue) request.giveUp(error);
    if (this.#requests.size === 0) this.#rest();
    this.observer.disconnected(error);
  }

  failed(error: TenureError): void {
    this.#pulse.abandonProofs();
    for (const request of this.#requests.values()) {
      if (request.state === "releasing") request.onReleased?.();
      else if (request.waiting && (request.overdue || request.isTry || !(error instanceof UnavailableError)))
        request.giveUp(error);
    }
    if (this.deadline.remainingMs === 0) this.#forgetReleases();
    if (this.#requests.size === 0) this.#rest();
    this.observer.failed(error);
  }

  /** A grant whose time is up may have passed on, and reclaiming it in a recovery could oust its successor. */
  #leaveOut(request: Request, grant: Grant): void {
    grant.markLost(lossOf(request, "its lease could not be renewed in time"));
    request.state = "releasing";
    // Not at once, since the link is in the middle of opening a stream.
    queueMicrotask(() => grant.announceLoss());
  }

  #granted(grants: LeaseResponse["granted"]): void {
    // A grant that arrives after the deadline, or after a stall, may be someone else's by now. A resume tells.
    if (!this.deadline.check() || this.vouchedMs <= 0) {
      this.#link.resume();
      return;
    }
    for (const { id, token } of grants) {
      const request = this.#stillWaiting(id);
      request?.granted(new Grant(this, id, request.names, token, request.options));
    }
  }

  #stillWaiting(id: number): Request | undefined {
    const request = this.#requests.get(id);
    // An open that was already on its way listed a request that has been given up since.
    if (!request) this.#outbox.release(id);
    return request?.waiting ? request : undefined;
  }

  #refused({ id, reason, message, retryAfter }: LeaseResponse_Refused, current: boolean): void {
    const request = this.#requests.get(id);
    if (request?.state === "held" && reason === ErrorReason.LOCK_LOST) this.#lose([request], message);
    if (!current || !request?.waiting) return;
    const text = `lock ${JSON.stringify(request.name)}: ${message}`;
    this.#refuse(request, errorFor(ErrorReason[reason] as Reason, text, fromDuration(retryAfter)));
  }

  #revoked(request: Request | undefined, cause: string): void {
    if (request?.waiting) request.giveUp(lossOf(request, cause));
    if (request?.state !== "held") return;
    request.grant?.markStopping(lossOf(request, cause), this.deadline.remainingMs);
    request.grant?.announceLoss();
  }

  #refuse(request: Request, error: TenureError): void {
    request.refused(error);
    this.#forget(request);
  }

  /** Sends what happened while the open was on its way. A release that the open already made is harmless. */
  #catchUp(): void {
    for (const request of this.#requests.values()) {
      if (request.state === "unsent") this.#outbox.acquire(request);
      if (request.state === "releasing") this.#outbox.release(request.id);
    }
    this.#lingerIfIdle();
    this.observer.connected();
  }

  #expire(): void {
    const cause = this.#link.trouble ? ` (${this.#link.trouble.message})` : "";
    const held = [...this.#requests.values()].filter((request) => request.state === "held");
    if (!this.#link.ready) this.#forgetReleases();
    this.#pulse.abandonProofs();
    this.#lose(held, `its lease could not be renewed in time${cause}`);
  }

  #lose(requests: Request[], cause: string): void {
    const held = requests.filter((request) => request.state === "held");
    for (const request of held) {
      request.grant?.markLost(lossOf(request, cause));
      // Redis may still have the grant, and would keep it for as long as the lease is renewed.
      this.withdraw(request);
    }
    for (const request of held) request.grant?.announceLoss();
  }

  #forgetReleases(): void {
    for (const request of this.#requests.values()) if (request.state === "releasing") this.#forget(request);
  }

  #forget(request: Request | undefined): void {
    if (!request) return;
    request.state = "releasing";
    this.#requests.delete(request.id);
    request.onReleased?.();
    this.#lingerIfIdle();
  }

  #lingerIfIdle(): void {
    if (this.#requests.size > 0 || this.#state === "closed") return;
    this.#lingerTimer ??= this.clock.setTimeout(() => this.#requests.size === 0 && this.#rest(), LINGER_MS);
    this.#lingerTimer.refresh();
  }

  #rest(): void {
    this.deadline.clear();
    this.#pulse.stop();
    this.#link.rest();
  }
}
