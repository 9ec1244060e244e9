import type { handleUnaryCall, Metadata, ServerDuplexStream, ServerUnaryCall } from "@grpc/grpc-js";
import type { Coordinator } from "../coordinator/coordinator.js";
import { overLimit } from "../coordinator/limits.js";
import { type Refusal, shuttingDown, violation } from "../coordinator/refusal.js";
import type { Log } from "../telemetry/log.js";
import { decoded } from "./decoding.js";
import type { Intake } from "./intake.js";
import { type Buffers, Output } from "./output.js";
import { toRefusal, toStatus } from "./status.js";
import { frameRefusal } from "./transport.js";

const FIRST_MESSAGE_MS = 10_000;
/** The event on a stream whose API key no longer allows it. It carries the `Refusal`. */
export const REVOKED = Symbol("revoked");

export interface CallContext {
  coordinator: Coordinator;
  log: Log;
  intake: Intake;
  buffers: Buffers;
  /** Streams that have not said what they want yet, so that the coordinator does not know of them. */
  silentStreams: Set<{ end(refusal: Refusal): void }>;
}

export interface Outlet<Response> {
  write(response: Response): void;
  end(refusal?: Refusal): void;
}

/** What a stream's first message starts. */
export interface Conversation<Request> {
  receive(request: Request): void;
  drop(): void;
  end(refusal: Refusal): void;
}

export function namespaceOf(metadata: Metadata): string {
  return String(metadata.get("tenure-namespace")[0] ?? "default");
}

export function endSilentStreams(context: CallContext): void {
  for (const stream of context.silentStreams) stream.end(shuttingDown());
}

/** Serves a stream in both directions. Whatever `start` or `receive` throws ends it, with a reason. */
export function converse<Request, Response>(
  context: CallContext,
  call: ServerDuplexStream<Request, Response>,
  encode: (response: Response) => Buffer,
  start: (first: Request, outlet: Outlet<Response>) => Conversation<Request>,
): void {
  let conversation: Conversation<Request> | undefined;
  let ended = false;
  const { limits } = context.coordinator;
  const output = new Output(call, context.buffers, (refusal) => (conversation ?? outlet).end(refusal));
  const outlet: Outlet<Response> = {
    write: (response) => void (output.accepting && output.write(encode(response))),
    end(refusal) {
      if (ended) return;
      ended = true;
      heard();
      output.end(refusal);
    },
  };
  const timer = setTimeout(() => outlet.end(violation("no first message came within 10 s")), FIRST_MESSAGE_MS);
  const heard = () => {
    clearTimeout(timer);
    context.silentStreams.delete(outlet);
  };
  context.silentStreams.add(outlet);
  // The oldest goes, since the newest may be a holder that is about to resume.
  if (context.silentStreams.size > limits.silentStreams) {
    const [oldest] = context.silentStreams;
    oldest?.end(overLimit(limits, "silentStreams"));
  }

  context.intake.read(call, (request: Request) => {
    if (ended) return;
    try {
      if (conversation) return conversation.receive(decoded(request, limits));
      heard();
      conversation = start(decoded(request, limits), outlet);
    } catch (error) {
      (conversation ?? outlet).end(toRefusal(error, context.log));
    }
  });
  // A half-close, a cancel, a deadline and a reset cannot be told apart reliably, and all are drops.
  const drop = () => {
    const refusal = frameRefusal(call);
    if (!conversation) outlet.end(violation("the stream ended with no message"));
    else if (refusal) conversation.end(refusal);
    else conversation.drop();
  };
  call.on("end", drop).on("cancelled", drop);
  call.on(REVOKED, (refusal: Refusal) => (conversation ?? outlet).end(refusal));
}

export function unary<Request, Response>(
  context: CallContext,
  handle: (request: Request, namespace: string, call: ServerUnaryCall<Request, Response>) => Promise<Response>,
): handleUnaryCall<Request, Response> {
  return async (call, callback) => {
    try {
      callback(null, await handle(decoded(call.request, context.coordinator.limits), namespaceOf(call.metadata), call));
    } catch (error) {
      callback(toStatus(toRefusal(error, context.log)));
    }
  };
}
