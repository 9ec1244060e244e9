import { createRequire } from "node:module";

// Vitest would import second copies of the error classes.
const require = createRequire(import.meta.url);
const { unreachable } = require("../../../dist/clients/typescript/connection/endpoints.js");
const { errorFor } = require("../../../dist/clients/typescript/errors.js");

const EMPTY = { opened: undefined, renewed: 0, queued: [], granted: [], refused: [], released: [], revoked: [] };

/** A `Transport` on which the test plays the coordinator. */
export class FakeTransport {
  calls = [];

  constructor(clock, addresses) {
    this.clock = clock;
    this.addresses = { given: addresses, current: addresses, lookUp() {} };
  }

  dial(address) {
    const { clock, calls } = this;
    const dialledAt = clock.monotonic();
    return {
      address,
      get ageMs() {
        return clock.monotonic() - dialledAt;
      },
      join() {},
      leave() {},
      unref() {},
      openLease(onFrame, onEnd) {
        calls.push(new FakeCall(address, onFrame, onEnd));
        return calls.at(-1);
      },
    };
  }
}

class FakeCall {
  frames = [];
  cancelled = false;
  #onFrame;
  #onEnd;
  #ended = false;
  #renews = false;
  #taken = 0;
  #keepAlive = 0;
  #renewed = 0;

  constructor(address, onFrame, onEnd) {
    this.address = address;
    this.#onFrame = onFrame;
    this.#onEnd = onEnd;
  }

  write(frame) {
    this.frames.push(frame);
    this.#keepAlive = frame.keepAlive || this.#keepAlive;
    queueMicrotask(() => (frame.close ? this.end(undefined, true) : this.#answerKeepAlive()));
  }

  cancel() {
    this.cancelled = true;
    queueMicrotask(() => this.end());
  }

  say({ renewed, ...parts }) {
    if (renewed) this.#renewed = this.#keepAlive;
    this.#onFrame({ ...EMPTY, ...parts, renewed: renewed ? this.#keepAlive : 0 });
  }

  renews(on) {
    this.#renews = on;
    this.#answerKeepAlive();
  }

  end(reason, ok = false) {
    if (this.#ended) return;
    this.#ended = true;
    this.#onEnd(reason ? errorFor(reason, reason) : unreachable(this.address, "the stream ended"), ok);
  }

  /** What the client has sent since this was last called. */
  takeFrames() {
    const frames = this.frames.slice(this.#taken);
    this.#taken = this.frames.length;
    return frames;
  }

  #answerKeepAlive() {
    if (this.#renews && !this.#ended && this.#renewed < this.#keepAlive) this.say({ renewed: true });
  }
}
