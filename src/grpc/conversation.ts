import { overLimit } from "../coordinator/limits.js";
import { type Refusal, shuttingDown, violation } from "../coordinator/refusal.js";
import type { CallContext } from "./call.js";
import { type Decode, decodeWithin } from "./decoding.js";
import { toRefusal } from "./status.js";
import type { CallListener, StreamCall } from "./stream-call.js";

const FIRST_MESSAGE_MS = 10_000;
/** New leases may have this share of the connections. The rest is for holders who resume, and for calls. */
const LEASES_SHARE = 0.8;

export interface StreamWriter<Response> {
  write(response: Response): void;
  end(refusal?: Refusal): void;
}

/** What a stream's first message starts. */
export interface StreamHandler<Request> {
  receive(request: Request): void;
  /** `seenAt` is when the end was read, if that was before now. */
  drop(seenAt?: number): void;
  end(refusal: Refusal): void;
}

interface Method<Request, Response> {
  requestDeserialize: Decode<Request>;
  responseSerialize(response: Response): Uint8Array;
}

/** It is given a refusal if there is room only for a holder. */
type Start<Request, Response> = (
  first: Request,
  writer: StreamWriter<Response>,
  crowded?: Refusal,
) => StreamHandler<Request>;

export function endSilentStreams(context: CallContext): void {
  for (const stream of context.silentStreams) stream.end(shuttingDown());
}

/** Serves a lease's stream, and keeps its connection open. Whatever `start` or `receive` throws ends it, with a reason. */
export function serveStream<Request, Response>(
  context: CallContext,
  call: StreamCall,
  method: Method<Request, Response>,
  start: Start<Request, Response>,
): void {
  const conversation = new Conversation(context, call, method, start);
  const { silentStreams, coordinator } = context;
  call.start(conversation);
  silentStreams.add(conversation);
  // The oldest goes, since the newest may be a holder that is about to resume.
  if (silentStreams.size > coordinator.limits.silentStreams) {
    const [oldest] = silentStreams;
    oldest?.end(overLimit(coordinator.limits, "silentStreams"));
  }
}

class Conversation<Request, Response> implements CallListener, StreamWriter<Response> {
  #handler: StreamHandler<Request> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #letGo: (() => void) | undefined;

  constructor(
    private readonly context: CallContext,
    private readonly call: StreamCall,
    private readonly method: Method<Request, Response>,
    private readonly start: Start<Request, Response>,
  ) {
    this.#timer = setTimeout(() => this.end(violation("no first message came within 10 s")), FIRST_MESSAGE_MS);
  }

  write(response: Response): void {
    const { output } = this.call;
    if (output.accepting) output.write(this.method.responseSerialize(response));
  }

  end(refusal?: Refusal): void {
    this.#endSilence();
    this.#letGo?.();
    this.#letGo = undefined;
    this.call.end(refusal);
  }

  message(bytes: Buffer): void {
    try {
      const request = decodeWithin(this.context.coordinator.limits, this.method.requestDeserialize, bytes);
      if (this.#handler) this.#handler.receive(request);
      else this.#begin(request);
    } catch (error) {
      this.refuse(toRefusal(error, this.context.log));
    }
  }

  /** A half-close, a cancel, a deadline and a reset cannot be told apart reliably, and all are drops. */
  halfClosed(): void {
    this.cancelled();
  }

  cancelled(): void {
    if (this.#handler) this.#handler.drop(this.call.hungUpAt);
    else this.end(violation("the stream ended with no message"));
  }

  refuse(refusal: Refusal): void {
    (this.#handler ?? this).end(refusal);
  }

  #begin(first: Request): void {
    const { connections, coordinator } = this.context;
    const { ends } = this.call;
    this.#endSilence();
    const crowded = connections.keptCount >= coordinator.limits.connections * LEASES_SHARE && !connections.isKept(ends);
    this.#letGo = connections.keep(ends);
    this.#handler = this.start(first, this, crowded ? overLimit(coordinator.limits, "connections") : undefined);
  }

  #endSilence(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.context.silentStreams.delete(this);
  }
}
