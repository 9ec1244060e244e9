import type { LeaseRequest_Acquire } from "../../../proto/typescript/gen/tenure/v1/lock.js";
import { type Clock, queueMicrotask } from "../clock.js";
import type { Link } from "../connection/link.js";
import type { TenureError } from "../errors.js";
import type { AcquireOptions } from "../options.js";
import type { Deadline } from "./deadline.js";
import { type Grant, lossOf } from "./grant.js";
import { FRAME_COMMANDS, Outbox } from "./outbox.js";
import { Request, type RequestHost } from "./request.js";

const LAST_REQUEST_ID = 2 ** 32 - 1;
const REQUESTS_PER_MAP = 4_096;

/** A lease's requests by id, and what the coordinator must be told of them. */
export class RequestTable implements RequestHost {
  readonly #link: Link;
  readonly #outbox: Outbox;
  #requests = new Map<number, Request>();
  #lastId = 0;
  /** Made when a wait times out, and kept while the grants stay the same, so that a crowd of waits shares one search. */
  #heldNames: Set<string> | undefined;

  constructor(
    readonly clock: Clock,
    link: Link,
    private readonly deadline: Deadline,
    private readonly onEmpty: () => void,
  ) {
    this.#link = link;
    this.#outbox = new Outbox(link);
  }

  get empty(): boolean {
    return this.#requests.size === 0;
  }

  get(id: number): Request | undefined {
    return this.#requests.get(id);
  }

  values(): Iterable<Request> {
    return this.#requests.values();
  }

  add(
    names: readonly string[],
    options: AcquireOptions,
    resolve: (grant: Grant) => void,
    reject: (error: unknown) => void,
  ): void {
    do this.#lastId = (this.#lastId % LAST_REQUEST_ID) + 1;
    while (this.#requests.has(this.#lastId));
    // V8 chains a map's discarded tables, so once one is old, every request after it survives the minor collections.
    if (this.#lastId % REQUESTS_PER_MAP === 0 && this.#requests.size < REQUESTS_PER_MAP)
      this.#requests = new Map(this.#requests);
    const request = new Request(this, this.#lastId, names, options, resolve, reject);
    this.#requests.set(request.id, request);
    this.#outbox.acquire(request);
  }

  holdsAny(names: readonly string[]): boolean {
    this.#heldNames ??= new Set([...this.values()].flatMap((each) => (each.state === "held" ? each.names : [])));
    return names.some((name) => this.#heldNames?.has(name));
  }

  granted(request: Request, grant: Grant): void {
    this.#heldNames = undefined;
    request.granted(grant);
  }

  outage(): TenureError | undefined {
    return this.#link.outage;
  }

  withdraw(request: Request): void {
    // With no lease left, and no stream that could renew it, there is nothing to tell anyone.
    const unknown = request.state === "unsent" || (this.#link.outage && this.deadline.remainingMs === 0);
    this.#letGo(request);
    if (unknown) this.forget(request);
    else this.#outbox.release(request.id);
  }

  /** The requests that a new stream lists. The coordinator releases any other. */
  listForOpen(): LeaseRequest_Acquire[] {
    const requests = [];
    let unanswered = 0;
    for (const request of this.#requests.values()) {
      if (request.state === "held" && request.grant?.guaranteedMs === 0) this.#leaveOut(request, request.grant);
      if (request.state === "releasing") continue;
      // What the coordinator has accepted is sure to fit in one frame. The rest can follow.
      const accepted = request.state === "queued" || request.state === "held";
      if (!accepted) unanswered += request.frameCost;
      if (!accepted) request.state = unanswered > FRAME_COMMANDS ? "unsent" : "sent";
      if (request.state !== "unsent") requests.push(request.toWire());
    }
    return requests;
  }

  /** Sends what happened while the open was on its way. A release that the open already made is harmless. */
  sendPending(): void {
    for (const request of this.#requests.values()) {
      if (request.state === "unsent") this.#outbox.acquire(request);
      if (request.state === "releasing") this.#outbox.release(request.id);
    }
  }

  /** The request that an answer is for, unless it needs none any more. */
  stillWaiting(id: number): Request | undefined {
    const request = this.#requests.get(id);
    // An open that was already on its way listed a request that has been given up since.
    if (!request) this.#outbox.release(id);
    return request?.waiting ? request : undefined;
  }

  lose(requests: Request[], cause: string): void {
    const held = requests.filter((request) => request.state === "held");
    for (const request of held) {
      request.grant?.markLost(lossOf(request, cause));
      // Redis may still have the grant, and would keep it for as long as the lease is renewed.
      this.withdraw(request);
    }
    for (const request of held) request.grant?.announceLoss();
  }

  forgetReleases(): void {
    for (const request of this.#requests.values()) if (request.state === "releasing") this.forget(request);
  }

  forget(request: Request | undefined): void {
    if (!request) return;
    this.#letGo(request);
    this.#requests.delete(request.id);
    request.onReleased?.();
    if (this.empty) this.onEmpty();
  }

  #letGo(request: Request): void {
    if (request.state === "held") this.#heldNames = undefined;
    request.state = "releasing";
  }

  /** A grant whose time is up may have passed on, and restoring it in a recovery could oust its successor. */
  #leaveOut(request: Request, grant: Grant): void {
    grant.markLost(lossOf(request, "its lease could not be renewed in time"));
    this.#letGo(request);
    // Not at once, since the link is in the middle of opening a stream.
    queueMicrotask(() => grant.announceLoss());
  }
}
