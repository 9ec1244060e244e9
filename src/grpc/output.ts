import { constants, type OutgoingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import { type Limits, overLimit } from "../coordinator/limits.js";
import { Queue } from "../coordinator/queue.js";
import type { Refusal } from "../coordinator/refusal.js";
import { withPrefix } from "./framing.js";

/** Roughly what Node needs to keep a buffer, however short. */
const MESSAGE_OVERHEAD_BYTES = 128;
/** How long a client has to read the end of its stream. */
const LINGER_MS = 5_000;
const HEADERS = {
  ":status": 200,
  "content-type": "application/grpc+proto",
  "grpc-accept-encoding": "identity,deflate,gzip",
  "grpc-encoding": "identity",
};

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

/** One stream's output. HTTP/2 gets a message at a time, because what it has cannot be taken back. */
export class Output {
  /** Waiting behind the message that is being written. */
  bytes = 0;
  #queue: Queue<Buffer> | undefined;
  #writing = false;
  #accepting = true;
  #trailers: OutgoingHttpHeaders | undefined;
  #linger: NodeJS.Timeout | undefined;
  #onIdle: (() => void) | undefined;

  constructor(
    private readonly stream: ServerHttp2Stream,
    private readonly buffers: Buffers,
    private readonly call: { refuse(refusal: Refusal): void },
  ) {}

  get accepting(): boolean {
    return this.#accepting && !this.#gone;
  }

  get ended(): boolean {
    return this.#trailers !== undefined || this.#gone;
  }

  get #gone(): boolean {
    return this.stream.destroyed || this.stream.closed;
  }

  /** Only while it is `accepting`. */
  write(encoded: Uint8Array): void {
    const message = withPrefix(encoded);
    if (!this.#writing) {
      this.#send(message);
      return;
    }
    const { buffers } = this;
    this.#queue ??= new Queue();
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
  end(trailers: OutgoingHttpHeaders): void {
    if (this.ended) return;
    this.#accepting = false;
    this.#trailers = trailers;
    if (!this.#writing) this.#finish(trailers);
    else this.#linger = setTimeout(() => this.#reset(), LINGER_MS).unref();
  }

  /** The stream has closed. */
  close(): void {
    clearTimeout(this.#linger);
    this.#discard();
  }

  overflow(refusal: Refusal): void {
    this.#discard();
    // An OK must not follow a gap.
    if (this.#trailers) this.#reset();
    // Not at once, since the session is in the middle of a write.
    else queueMicrotask(() => this.call.refuse(refusal));
  }

  #send(message: Buffer): void {
    this.#writing = true;
    if (!this.stream.headersSent) this.stream.respond(HEADERS, { waitForTrailers: true });
    this.stream.write(message, this.#sent);
  }

  readonly #sent = (): void => {
    this.#writing = false;
    if (this.#gone) return;
    const next = this.#queue?.shift();
    if (next) {
      this.#resize(-next.length - MESSAGE_OVERHEAD_BYTES);
      this.#send(next);
    } else {
      this.#onIdle?.();
      if (this.#trailers) this.#finish(this.#trailers);
    }
  };

  #finish(trailers: OutgoingHttpHeaders): void {
    const { stream } = this;
    clearTimeout(this.#linger);
    if (stream.headersSent) stream.once("wantTrailers", () => stream.sendTrailers(trailers)).end();
    else stream.respond({ ...HEADERS, ...trailers }, { endStream: true });
  }

  /** Frees a stream whose status is stuck behind output that its client does not read. */
  #reset(): void {
    this.stream.close(constants.NGHTTP2_CANCEL);
  }

  #discard(): void {
    this.#accepting = false;
    this.#onIdle?.();
    this.#queue = undefined;
    this.#resize(-this.bytes);
  }

  #resize(change: number): void {
    this.bytes += change;
    this.buffers.bytes += change;
    if (this.bytes > 0) this.buffers.outputs.add(this);
    else this.buffers.outputs.delete(this);
  }
}
