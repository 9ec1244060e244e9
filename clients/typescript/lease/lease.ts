import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { fromDuration, toDuration } from "../../../proto/typescript/duration.js";
import type { LeaseRequest_Open, LeaseResponse } from "../../../proto/typescript/gen/tenure/v1/lock.js";
import type { Clock, Moment } from "../clock.js";
import { Link, type LinkListener } from "../connection/link.js";
import { ClientClosedError, type TenureError, UnavailableError } from "../errors.js";
import type { AcquireOptions, ConnectOptions } from "../options.js";
import type { Runtime } from "../runtime.js";
import { applyGranted, applyQueued, applyRefused, applyRevoked } from "./answers.js";
import { Deadline } from "./deadline.js";
import type { Grant, GrantHost } from "./grant.js";
import { Linger } from "./linger.js";
import { Pulse } from "./pulse.js";
import { RequestTable } from "./request-table.js";

export interface LeaseObserver {
  connected(): void;
  disconnected(error: TenureError): void;
  failed(error: TenureError): void;
  deadlineMoved(): void;
  pulsed?(): void;
}

/** All that one client holds and awaits. It is the truth that each new stream restates to the coordinator. */
export class Lease implements LinkListener, GrantHost {
  terms: { ttlMs: number; graceMs: number } | undefined;
  readonly #clock: Clock;
  readonly deadline: Deadline;
  readonly #secret = randomBytes(16);
  readonly #pulse: Pulse;
  readonly #link: Link;
  readonly #requests: RequestTable;
  readonly #linger: Linger;
  #state: "open" | "closing" | "closed" = "open";

  constructor(
    runtime: Runtime,
    private readonly options: ConnectOptions,
    private readonly observer: LeaseObserver,
  ) {
    this.#clock = runtime.clock;
    this.deadline = new Deadline(this.#clock, () => this.#expire());
    this.#pulse = new Pulse(
      this.#clock,
      () => this.#link.renew(),
      () => {
        this.deadline.check();
        this.observer.pulsed?.();
      },
    );
    this.#link = new Link(runtime, this);
    this.#linger = new Linger(this.#clock, () => this.#endLinger());
    this.#requests = new RequestTable(this.#clock, this.#link, this.deadline, () => this.#lingerIfIdle());
  }

  /** Opens a stream with no requests, to learn whether anyone answers. */
  probe(): void {
    if (!this.#link.ready) this.#link.connect();
  }

  acquire(names: readonly string[], options: AcquireOptions): Promise<Grant> {
    return new Promise((resolve, reject) => {
      if (this.#state !== "open") throw new ClientClosedError();
      options.signal?.throwIfAborted();
      if (this.#requests.empty) this.#abandonIfStale();
      this.#requests.add(names, options, resolve, reject);
      this.#link.connect();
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
    this.#requests.lose([...this.#requests.values()], "the client was closed");
    this.#requests.forgetReleases();
    this.#linger.stop();
    this.deadline.clear();
    this.#pulse.stop();
    await this.#link.close();
  }

  get vouchedMs(): number {
    return this.#pulse.vouchedMs;
  }

  confirm(): Promise<boolean> | true {
    return this.#pulse.confirm();
  }

  release(id: number): Promise<void> {
    return new Promise((resolve) => {
      const request = this.#requests.get(id);
      if (!request) return resolve();
      request.onReleased = resolve;
      this.#requests.withdraw(request);
    });
  }

  lose(id: number, cause: string): void {
    const request = this.#requests.get(id);
    if (request) this.#requests.lose([request], cause);
  }

  remainingMs(): number {
    return this.deadline.remainingMs;
  }

  ttlMs(): number | undefined {
    return this.terms?.ttlMs ?? this.options.ttlMs;
  }

  wanted(): boolean {
    return !this.#requests.empty;
  }

  buildOpen(stream: number): LeaseRequest_Open {
    const requests = this.#requests.listForOpen();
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
    for (const refused of frame.refused) applyRefused(this.#requests, refused, current);
    for (const revoked of frame.revoked) applyRevoked(this.#requests, revoked, this.deadline);
    if (this.#state === "closed") return;
    if (renewedAt && this.terms) {
      this.deadline.renew(renewedAt, this.terms.ttlMs, this.terms.ttlMs < earlierTtlMs);
      this.#pulse.renewed(renewedAt);
      this.observer.deadlineMoved();
    }
    if (!current || !this.#link.ready) return;

    for (const queued of frame.queued) applyQueued(this.#requests, queued);
    if (frame.granted.length > 0) this.#granted(frame.granted);
    for (const id of frame.released) this.#requests.forget(this.#requests.get(id));
    if (opened) {
      this.#requests.sendPending();
      this.#lingerIfIdle();
      this.observer.connected();
    }
  }

  broke(): void {
    // After a stall the break may be old news.
    this.deadline.shorten(Math.min(((this.terms?.graceMs ?? 0) * 2) / 3, this.vouchedMs));
    this.observer.deadlineMoved();
  }

  interrupted(error: TenureError): void {
    for (const request of this.#requests.values()) if (request.waiting && request.overdue) request.giveUp(error);
    if (this.#requests.empty) this.#disconnect();
    this.observer.disconnected(error);
  }

  lapsed(): void {
    this.#disconnect();
    if (this.wanted()) this.#link.connect();
  }

  unanswered(error: TenureError): void {
    this.#pulse.abandonConfirmations();
    for (const request of this.#requests.values()) {
      if (request.state === "releasing") request.onReleased?.();
      else if (request.waiting && request.overdue) request.giveUp(error);
    }
    if (this.deadline.remainingMs === 0) this.#requests.forgetReleases();
  }

  failed(error: TenureError): void {
    for (const request of this.#requests.values()) {
      if (request.waiting && (request.isTry || !(error instanceof UnavailableError))) request.giveUp(error);
    }
    this.unanswered(error);
    if (this.#requests.empty) this.#disconnect();
    this.observer.failed(error);
  }

  #granted(grants: LeaseResponse["granted"]): void {
    // A grant that arrives after the deadline, or after a stall, may be someone else's by now. A resume tells.
    if (!this.deadline.check() || this.vouchedMs <= 0) {
      this.#link.resume();
      return;
    }
    for (const granted of grants) applyGranted(this.#requests, granted, this);
  }

  #expire(): void {
    const cause = this.#link.outage ? ` (${this.#link.outage.message})` : "";
    const held = [...this.#requests.values()].filter((request) => request.state === "held");
    if (!this.#link.ready) this.#requests.forgetReleases();
    this.#pulse.abandonConfirmations();
    this.#requests.lose(held, `its lease could not be renewed in time${cause}`);
  }

  #lingerIfIdle(): void {
    if (!this.#requests.empty || this.#state === "closed") return;
    this.#link.idle();
    this.#linger.restart(this.#link.ready);
  }

  #endLinger(): void {
    if (!this.#requests.empty) return;
    this.#abandonIfStale();
    this.#disconnect();
  }

  /** After a pause of this process the lease may be gone, and an open is the quickest way to a grant that counts. */
  #abandonIfStale(): void {
    if (this.deadline.remainingMs === 0 || this.vouchedMs <= 0) this.#link.abandon();
  }

  #disconnect(): void {
    this.deadline.clear();
    this.#pulse.stop();
    this.#link.disconnect();
  }
}
