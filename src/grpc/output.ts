import type { Writable } from "node:stream";
import { type Limits, overLimit } from "../coordinator/limits.js";
import { Queue } from "../coordinator/queue.js";
import type { Refusal } from "../coordinator/refusal.js";
import { toStatus } from "./status.js";
import { reset } from "./transport.js";

/** Roughly what Node needs to keep a buffer, however short. */
const MESSAGE_OVERHEAD_BYTES = 128;
/** How long a client has to read the end of its stream. */
const LINGER_MS = 5_000;

/** The output that waits in all streams. */
export class Buffers {
  bytes = 0;
  readonly outputs = new Set<Output>();

  constructor(readonly limits: Limits) {}

  /** Ends those that are furthest behind, and makes some room, so that the search is seldom repeated. */
  shed(): void {
    for (const output of [...this.outputs].sort((a, b) => b.bytes - a.bytes)) {
      if (this.bytes <= this.limits.totalBufferedBytes * 0.9) return;
      output.overflow(overLimit(this.limits, "totalBufferedBytes"));
    }
  }
}

/** One stream's output. grpc-js gets a message at a time, because what it has cannot be taken back. */
export class Output {
  /** Waiting behind the message that is being written. */
  bytes = 0;
  #queue = new Queue<Buffer>();
  #writing = false;
  #accepting = true;
  #finish: (() => void) | undefined;
  #onIdle: (() => void) | undefined;

  constructor(
    private readonly call: Writable,
    private readonly buffers: Buffers,
    private readonly onOverflow: (refusal: Refusal) => void,
  ) {
    call.once("close", () => this.#discard());
  }

  get accepting(): boolean {
    return this.#accepting && !this.call.destroyed;
  }

  write(message: Buffer): void {
    if (!this.#writing) {
      this.#send(message);
      return;
    }
    const { buffers } = this;
    this.#queue.push(message);
    this.#resize(message.length + MESSAGE_OVERHEAD_BYTES);
    if (this.bytes > buffers.limits.bufferedBytes) this.overflow(overLimit(buffers.limits, "bufferedBytes"));
    else if (buffers.bytes > buffers.limits.totalBufferedBytes) buffers.shed();
  }

  /** Resolves once the client has taken all that was written, or never will. For one caller at a time. */
  async idle(): Promise<void> {
    if (!this.#writing || !this.accepting) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }

  /** The status follows whatever waits. */
  end(refusal?: Refusal): void {
    this.#accepting = false;
    // Only an "error" event makes grpc-js send a status; `destroy` sends none.
    this.#finish = () => (refusal ? this.call.emit("error", toStatus(refusal)) : this.call.end());
    if (!this.#writing) this.#finish();
    else if (!this.call.destroyed) {
      const timer = setTimeout(() => reset(this.call), LINGER_MS).unref();
      this.call.once("close", () => clearTimeout(timer));
    }
  }

  overflow(refusal: Refusal): void {
    this.#discard();
    // An OK must not follow a gap.
    if (this.#finish) reset(this.call);
    // Not at once, since the session is in the middle of a write.
    else queueMicrotask(() => this.onOverflow(refusal));
  }

  #send(message: Buffer): void {
    this.#writing = true;
    this.call.write(message, this.#sent);
  }

  readonly #sent = (): void => {
    this.#writing = false;
    if (this.call.destroyed) return;
    const next = this.#queue.shift();
    if (next) {
      this.#resize(-next.length - MESSAGE_OVERHEAD_BYTES);
      this.#send(next);
    } else {
      this.#onIdle?.();
      this.#finish?.();
    }
  };

  #discard(): void {
    this.#accepting = false;
    this.#onIdle?.();
    this.#queue = new Queue();
    this.#resize(-this.bytes);
  }

  #resize(change: number): void {
    this.bytes += change;
    this.buffers.bytes += change;
    if (this.bytes > 0) this.buffers.outputs.add(this);
    else this.buffers.outputs.delete(this);
  }
}
