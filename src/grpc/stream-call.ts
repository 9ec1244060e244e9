// Streaming calls are served straight from HTTP/2. Through grpc-js each would take a second Node stream, and much more
// memory and CPU.

import type { IncomingHttpHeaders, ServerHttp2Stream } from "node:http2";
import type { Ends } from "../access/connections.js";
import type { Coordinator } from "../coordinator/coordinator.js";
import type { Refusal } from "../coordinator/refusal.js";
import type { HangUp, HangUps } from "./hang-ups.js";
import { Input, type InputListener } from "./input.js";
import { type Buffers, Output } from "./output.js";
import type { ReadScheduler } from "./read-scheduler.js";
import { DEADLINE_EXCEEDED, toTrailers } from "./status.js";

const UNITS_MS: Record<string, number> = { H: 3_600_000, M: 60_000, S: 1_000, m: 1, u: 1e-3, n: 1e-6 };
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface StreamContext {
  coordinator: Coordinator;
  reads: ReadScheduler;
  buffers: Buffers;
  hangUps: HangUps;
}

export interface CallListener extends InputListener {
  /** By a cancel, a deadline or a broken connection. */
  cancelled(): void;
}

/** One streaming call. Its listener hears nothing once it has ended. */
export class StreamCall {
  readonly ends: Ends;
  readonly output: Output;
  /** Called once, when the call ends in any way. */
  onEnd: (() => void) | undefined;
  readonly #input: Input;
  readonly #hangUp: HangUp | undefined;
  #listener: CallListener | undefined;
  #deadline: NodeJS.Timeout | undefined;

  constructor(
    context: StreamContext,
    stream: ServerHttp2Stream,
    headers: IncomingHttpHeaders,
    readonly namespace: string,
  ) {
    const { localAddress, remoteAddress, remotePort } = stream.session?.socket ?? {};
    this.ends = { localAddress, remoteAddress, remotePort };
    this.#hangUp = stream.session && context.hangUps.of(stream.session);
    this.#input = new Input(stream, headers["grpc-encoding"]?.toString(), context.reads, context.coordinator.limits);
    this.output = new Output(stream, context.buffers, this);
    // "close" follows every error.
    stream.on("error", ignore).on("close", () => {
      this.output.close();
      this.#detach()?.cancelled();
    });
    const timeoutMs = parseTimeout(headers["grpc-timeout"]);
    if (timeoutMs <= LONGEST_TIMER_MS) this.#deadline = setTimeout(() => this.#expire(), timeoutMs);
  }

  /** When its connection was seen to end, if it has. The call may hear of that much later. */
  get hungUpAt(): number | undefined {
    return this.#hangUp?.at;
  }

  start(listener: CallListener): void {
    this.#listener = listener;
    this.#input.start(listener);
  }

  /** Has the listener end the call, so that it is no drop. */
  refuse(refusal: Refusal): void {
    this.#listener?.refuse(refusal);
  }

  /** The status follows whatever output waits. Without a refusal it is OK. */
  end(refusal?: Refusal): void {
    this.#detach();
    if (!this.output.ended) this.output.end(toTrailers(refusal));
  }

  #expire(): void {
    this.output.end(DEADLINE_EXCEEDED);
    this.#detach()?.cancelled();
  }

  #detach(): CallListener | undefined {
    const listener = this.#listener;
    this.onEnd?.();
    this.#listener = this.onEnd = undefined;
    this.#input.stop();
    clearTimeout(this.#deadline);
    return listener;
  }
}

function ignore(): void {}

/** NaN if there is none that can be read. The client keeps its own deadline anyway. */
function parseTimeout(header: string | string[] | undefined): number {
  const [, count, unit = ""] = /^(\d{1,8})([HMSmun])$/.exec(String(header)) ?? [];
  return Number(count) * Number(UNITS_MS[unit]);
}
