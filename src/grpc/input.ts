import type { Readable } from "node:stream";
import { gunzip, inflate } from "node:zlib";
import { type Limits, overLimit } from "../coordinator/limits.js";
import type { Refusal } from "../coordinator/refusal.js";
import { undecodable } from "./decoding.js";
import { MessageBuffer } from "./framing.js";
import type { Reader, ReadScheduler } from "./read-scheduler.js";

export interface InputListener {
  message(bytes: Buffer): void;
  /** The client will send no more, and all that it sent has been passed on. */
  halfClosed(): void;
  /** The coordinator must end the stream. That is no drop. */
  refuse(refusal: Refusal): void;
}

/** One stream's messages, in order. While one waits for its turn or is being inflated, the stream is not read. */
export class Input implements Reader {
  turn = -1;
  spent = 0;
  readonly #buffer = new MessageBuffer();
  #listener: InputListener | undefined;
  #waiting = false;
  #halfClosed = false;

  constructor(
    private readonly stream: Readable,
    private readonly encoding: string | undefined,
    private readonly reads: ReadScheduler,
    private readonly limits: Limits,
  ) {}

  start(listener: InputListener): void {
    this.#listener = listener;
    this.stream.on("data", (chunk: Buffer) => {
      if (!this.#listener) return;
      this.#buffer.push(chunk);
      this.#drain();
    });
    this.stream.on("end", () => {
      this.#halfClosed = true;
      this.#drain();
    });
  }

  /** Whatever else comes is thrown away. */
  stop(): void {
    this.#listener = undefined;
    this.#buffer.clear();
    this.stream.resume();
  }

  #drain(): void {
    const buffer = this.#buffer;
    while (this.#listener && !this.#waiting) {
      if (buffer.nextLength > this.limits.frameBytes) {
        this.#refuse(overLimit(this.limits, "frameBytes"));
        return;
      }
      const { nextIsCompressed } = buffer;
      const message = buffer.shift();
      if (!message) {
        if (this.#halfClosed) this.#listener.halfClosed();
        return;
      }
      if (nextIsCompressed && this.encoding && this.encoding !== "identity") this.#inflate(message);
      else this.#offer(message);
    }
  }

  #offer(message: Buffer): void {
    if (this.reads.admit(this, message.length)) this.#listener?.message(message);
    else this.#defer(message);
  }

  #defer(message: Buffer): void {
    this.#wait();
    this.reads.defer(message.length, () => {
      if (!this.#listener) return false;
      this.#listener.message(message);
      this.#goOn();
      return true;
    });
  }

  #inflate(message: Buffer): void {
    const unpack = this.encoding === "gzip" ? gunzip : this.encoding === "deflate" ? inflate : undefined;
    if (!unpack) {
      this.#refuse(undecodable("only gzip and deflate are known as compression"));
      return;
    }
    this.#wait();
    unpack(message, { maxOutputLength: this.limits.frameBytes }, (error, inflated) => {
      if (error instanceof RangeError) this.#refuse(overLimit(this.limits, "frameBytes"));
      else if (error) this.#refuse(undecodable(error.message));
      else if (!this.reads.admit(this, inflated.length)) this.#defer(inflated);
      else {
        this.#listener?.message(inflated);
        this.#goOn();
      }
    });
  }

  #wait(): void {
    this.#waiting = true;
    if (this.#listener) this.stream.pause();
  }

  #goOn(): void {
    this.#waiting = false;
    this.#drain();
    if (!this.#waiting) this.stream.resume();
  }

  #refuse(refusal: Refusal): void {
    const listener = this.#listener;
    this.stop();
    listener?.refuse(refusal);
  }
}
