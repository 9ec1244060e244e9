import { fromDuration } from "../../../proto/typescript/duration.js";
import type { LeaseRequest, LeaseRequest_Open, LeaseResponse } from "../../../proto/typescript/gen/tenure/v1/lock.js";
import type { Clock, Moment, Timer } from "../clock.js";
import type { TenureError } from "../errors.js";
import { unreachable } from "./endpoints.js";
import type { Connection, LeaseCall } from "./transport.js";

export const MAX_SILENCE_MS = 1_500;
const MIN_SILENCE_MS = 150;
/** Silence is counted in steps, so that a stall of this process uses up one step and not the whole timeout. */
const SILENCE_STEPS = 3;

export const EMPTY_FRAME: LeaseRequest = { open: undefined, releases: [], acquires: [], keepAlive: 0, close: false };

export interface StreamListener {
  /** `renewedAt` is when the message that this frame answers with a renewal was sent. */
  frame(stream: Stream, frame: LeaseResponse, renewedAt: Moment | undefined): void;
  /** An answer is overdue. The stream stays open, and may yet answer. */
  silent(stream: Stream, error: TenureError, silentMs: number): void;
  /** Not called after `cancel` or `close`. */
  ended(stream: Stream, error: TenureError): void;
}

/** One `Lease` call. It sends its own keepalives, and notices when answers stop. */
export class Stream {
  readonly number: number;
  opened = false;
  /** It has answered no request since the lease was last idle, so its failure is no news to the user. */
  idle = false;
  readonly #call: LeaseCall;
  readonly #openSentAt: Moment;
  readonly #unanswered = new Map<number, Moment>();
  #listener: StreamListener | undefined;
  #onClosed: ((ok: boolean) => void) | undefined;
  #keepAlives = 0;
  #keepAliveTimer: Timer | undefined;
  #silenceTimer: Timer;
  #silentSteps = 0;
  #answersOwed = 1;

  constructor(
    private readonly clock: Clock,
    readonly connection: Connection,
    open: LeaseRequest_Open,
    timeoutMs: number,
    listener: StreamListener,
  ) {
    this.#openSentAt = clock.now();
    this.number = open.stream;
    connection.join(this);
    this.#listener = listener;
    this.#call = connection.openLease(
      (frame) => this.#receive(frame),
      (error, ok) => {
        this.#onClosed?.(ok);
        this.#detach()?.ended(this, error);
      },
    );
    this.#call.write({ ...EMPTY_FRAME, open });
    this.#silenceTimer = this.#watchSilence(timeoutMs);
  }

  send(frame: LeaseRequest): void {
    if (this.#answersOwed === 0 && this.#unanswered.size === 0) this.#restartSilence();
    this.#answersOwed += frame.acquires.length + frame.releases.length;
    this.#call.write(frame);
  }

  /** Once the stream is open, its keepalive timer is all that can keep the process alive. */
  keepProcessAlive(on: boolean): void {
    if (on) this.#keepAliveTimer?.ref();
    else this.#keepAliveTimer?.unref();
  }

  keepAlive(): void {
    const sentAt = this.clock.now();
    this.send({ ...EMPTY_FRAME, keepAlive: ++this.#keepAlives });
    this.#unanswered.set(this.#keepAlives, sentAt);
  }

  /** Ends the lease. Resolves with whether the coordinator agreed, so that the channel is fit for reuse. */
  close(): Promise<boolean> {
    this.#detach();
    this.#call.write({ ...EMPTY_FRAME, close: true });
    const timer = this.clock.setTimeout(() => this.#call.cancel(), MAX_SILENCE_MS);
    return new Promise((resolve) => {
      this.#onClosed = (ok) => {
        this.clock.clearTimer(timer);
        resolve(ok);
      };
    });
  }

  cancel(): void {
    this.#detach();
    this.#call.cancel();
    this.connection.leave(this);
  }

  #receive(frame: LeaseResponse): void {
    if (!this.#listener) return;
    let renewedAt = this.#unanswered.get(frame.renewed);
    for (const number of this.#unanswered.keys()) if (number <= frame.renewed) this.#unanswered.delete(number);
    const answers = frame.queued.length + frame.granted.length + frame.refused.length + frame.released.length;
    if (answers > 0) this.idle = false;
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
    this.clock.clearTimer(this.#silenceTimer);
    this.#silenceTimer = this.#watchSilence(Math.min(Math.max(intervalMs / 2, MIN_SILENCE_MS), MAX_SILENCE_MS));
    this.#silenceTimer.unref();
    this.connection.unref();
    this.#keepAliveTimer = this.clock.setInterval(() => this.keepAlive(), intervalMs);
    // The first one confirms the resume.
    this.keepAlive();
  }

  #watchSilence(timeoutMs: number): Timer {
    const error = () => unreachable(this.connection.address, `no answer in ${Math.round(timeoutMs)} ms`);
    return this.clock.setTimeout(() => {
      if (this.#answersOwed === 0 && this.#unanswered.size === 0) return;
      if (++this.#silentSteps < SILENCE_STEPS) this.#silenceTimer.refresh();
      else this.#listener?.silent(this, error(), timeoutMs);
    }, timeoutMs / SILENCE_STEPS);
  }

  #restartSilence(): void {
    this.#silentSteps = 0;
    this.#silenceTimer.refresh();
  }

  #detach(): StreamListener | undefined {
    const listener = this.#listener;
    this.#listener = undefined;
    this.clock.clearTimer(this.#keepAliveTimer);
    this.clock.clearTimer(this.#silenceTimer);
    return listener;
  }
}
