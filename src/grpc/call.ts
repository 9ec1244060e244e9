import type { handleUnaryCall, Metadata, ServerUnaryCall } from "@grpc/grpc-js";
import type { Connections } from "../access/connections.js";
import type { Refusal } from "../coordinator/refusal.js";
import type { Log } from "../telemetry/log.js";
import { decoded } from "./decoding.js";
import { toRefusal, toStatus } from "./status.js";
import type { StreamContext } from "./stream-call.js";

export const DEFAULT_NAMESPACE = "default";

export interface CallContext extends StreamContext {
  log: Log;
  connections: Connections;
  /** Streams that have not said what they want yet, so that the coordinator does not know of them. */
  silentStreams: Set<{ end(refusal: Refusal): void }>;
}

export function namespaceOf(metadata: Metadata): string {
  return String(metadata.get("tenure-namespace")[0] ?? DEFAULT_NAMESPACE);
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
