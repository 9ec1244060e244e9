import { type ClientDuplexStream, type StatusObject, status } from "@grpc/grpc-js";
import { fromDuration } from "../../../proto/typescript/duration.js";
import {
  type LeaseRequest,
  type LeaseRequest_Open,
  type LeaseResponse,
  LockServiceService,
} from "../../../proto/typescript/gen/tenure/v1/lock.js";
import { clearInterval, clearTimeout, type Moment, moment, setInterval, setTimeout } from "../clock.js";
import type { TenureError } from "../errors.js";
import { type Endpoint, type Endpoints, errorFromStatus, unreachable } from "./endpoints.js";

export const MAX_PATIENCE_MS = 1_500;
const MIN_PATIENCE_MS = 150;
/** Silence is counted in steps, so that a stall of this process uses up one step and not all the patience. */
const PATIENCE_STEPS = 3;

export const EMPTY_FRAME: LeaseRequest = { open: undefined, releases: [], acquires: [], keepAlive: 0, close: false };

export interface StreamListener {
  /** `renewedAt` is when the message that this frame answers with a renewal was sent. */
  frame(stream: Stream, frame: LeaseResponse, renewedAt: Moment | undefined): void;
  /** An answer is overdue. The stream stays open, and may yet answer. */
  silent(stream: Stream, error: TenureError): void;
  /** Not called after `cancel` or `close`. */
  ended(stream: Stream, error: TenureError): void;
}

/** One `Lease` call. It sends its own keepalives, and notices when answers stop. */
export class Stream {
  readonly number: number;
  opened = false;
  readonly #call: ClientDuplexStream<LeaseRequest, LeaseResponse>;
  readonly #openSentAt = moment();
  readonly #unanswered = new Map<number, Moment>();
  #listener: StreamListener | undefined;
  #keepAlives = 0;
  #keepAliveTimer: NodeJS.Timeout | undefined;
  #silenceTimer: NodeJS.Timeout;
  #silentSteps = 0;
  #answersOwed = 1;

  constructor(
    readonly endpoint: Endpoint,
    { metadata }: Endpoints,
    open: LeaseRequest_Open,
    patienceMs: number,
    listener: StreamListener,
  ) {
    const { path, requestSerialize, responseDeserialize } = LockServiceService.lease;
    this.number = open.stream;
    endpoint.join(this);
    this.#listener = listener;
    this.#call = endpoint.channel.makeBidiStreamRequest(path, requestSerialize, responseDeserialize, metadata);
    this.#call.on("data", (frame: LeaseResponse) => this.#receive(frame));
    // "status" follows every end, with the same facts.
    this.#call.on("error", () => {});
    this.#call.on("status", (ending: StatusObject) => {
      this.#detach()?.ended(this, errorFromStatus(endpoint, ending));
    });
    this.#call.write({ ...EMPTY_FRAME, open });
    this.#silenceTimer = this.#watchSilence(patienceMs);
  }

  send(frame: LeaseRequest): void {
    if (this.#answersOwed === 0 && this.#unanswered.size === 0) this.#restartSilence();
    this.#answersOwed += frame.acquires.length + frame.releases.length;
    this.#call.write(frame);
  }

  keepAlive(): void {
    const sentAt = moment();
    this.send({ ...EMPTY_FRAME, keepAlive: ++this.#keepAlives });
    this.#unanswered.set(this.#keepAlives, sentAt);
  }

  /** Ends the lease. Resolves with whether the coordinator agreed, so that the channel is fit for reuse. */
  close(): Promise<boolean> {
    this.#detach();
    this.#call.write({ ...EMPTY_FRAME, close: true });
    const timer = setTimeout(() => this.#call.cancel(), MAX_PATIENCE_MS);
    return new Promise((resolve) => {
      this.#call.once("status", ({ code }: StatusObject) => {
        clearTimeout(timer);
        resolve(code === status.OK);
      });
    });
  }

  cancel(): void {
    this.#detach();
    this.#call.cancel();
    this.endpoint.leave(this);
  }

  #receive(frame: LeaseResponse): void {
    if (!this.#listener) return;
    let renewedAt = this.#unanswered.get(frame.renewed);
    for (const number of this.#unanswered.keys()) if (number <= frame.renewed) this.#unanswered.delete(number);
    const answers = frame.queued.length + frame.granted.length + frame.refused.length + frame.released.length;
    this.#answersOwed = frame.opened || frame.renewed ? 0 : Math.max(0, this.#answersOwed - answers);
    if (frame.opened) {
      renewedAt = this.#openSentAt;
      this.#start(fromDuration(frame.opened.keepAliveInterval) as number);
    }
    this.#restartSilence();
    this.#listener.frame(this, frame, renewedAt);
  }

  #start(intervalMs: number): void {
    this.opened = true;
    clearTimeout(this.#silenceTimer);
    this.#silenceTimer = this.#watchSilence(Math.min(Math.max(intervalMs / 2, MIN_PATIENCE_MS), MAX_PATIENCE_MS));
    this.#keepAliveTimer = setInterval(() => this.keepAlive(), intervalMs);
    // The first one confirms the resume.
    this.keepAlive();
  }

  #watchSilence(patienceMs: number): NodeJS.Timeout {
    const error = () => unreachable(this.endpoint.address, `no answer in ${Math.round(patienceMs)} ms`);
    return setTimeout(() => {
      if (this.#answersOwed === 0 && this.#unanswered.size === 0) return;
      if (++this.#silentSteps < PATIENCE_STEPS) this.#silenceTimer.refresh();
      else this.#listener?.silent(this, error());
    }, patienceMs / PATIENCE_STEPS);
  }

  #restartSilence(): void {
    this.#silentSteps = 0;
    this.#silenceTimer.refresh();
  }

  #detach(): StreamListener | undefined {
    const listener = this.#listener;
    this.#listener = undefined;
    clearInterval(this.#keepAliveTimer);
    clearTimeout(this.#silenceTimer);
    return listener;
  }
}
