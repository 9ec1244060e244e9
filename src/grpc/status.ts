import type { OutgoingHttpHeaders } from "node:http2";
import { Metadata, type StatusObject, status } from "@grpc/grpc-js";
import { type Reason, Refusal } from "../coordinator/refusal.js";
import type { Log } from "../telemetry/log.js";

const CODES: Record<Reason, status> = {
  INVALID_ARGUMENT: status.INVALID_ARGUMENT,
  PROTOCOL_VIOLATION: status.FAILED_PRECONDITION,
  LOCK_BUSY: status.ABORTED,
  WAIT_TIMED_OUT: status.DEADLINE_EXCEEDED,
  LOCK_LOST: status.ABORTED,
  LEASE_EXPIRED: status.ABORTED,
  STREAM_SUPERSEDED: status.ABORTED,
  STREAM_DROPPED: status.ABORTED,
  SHUTTING_DOWN: status.UNAVAILABLE,
  STORE_UNAVAILABLE: status.UNAVAILABLE,
  RECOVERING: status.UNAVAILABLE,
  STORE_FULL: status.RESOURCE_EXHAUSTED,
  LIMIT_EXCEEDED: status.RESOURCE_EXHAUSTED,
  UNAUTHENTICATED: status.UNAUTHENTICATED,
  PERMISSION_DENIED: status.PERMISSION_DENIED,
  INTERNAL: status.INTERNAL,
  LIMIT_MISMATCH: status.FAILED_PRECONDITION,
  NOT_FOUND: status.NOT_FOUND,
  WRONG_STATE: status.FAILED_PRECONDITION,
  WATCH_INTERRUPTED: status.UNAVAILABLE,
  STORE_MISMATCH: status.UNAVAILABLE,
};

export function toStatus({ reason, message, retryAfterMs }: Refusal): StatusObject {
  const metadata = new Metadata();
  metadata.set("tenure-reason", reason);
  if (retryAfterMs !== undefined) metadata.set("tenure-retry-after-ms", String(retryAfterMs));
  return { code: CODES[reason], details: message, metadata };
}

export const DEADLINE_EXCEEDED: OutgoingHttpHeaders = {
  "grpc-status": status.DEADLINE_EXCEEDED,
  "grpc-message": encodeURI("Deadline exceeded"),
};

/** A status as HTTP/2 carries it. Without a refusal it is OK. */
export function toTrailers(refusal?: Refusal): OutgoingHttpHeaders {
  if (!refusal) return { "grpc-status": status.OK, "grpc-message": "OK" };
  const { code, details, metadata } = toStatus(refusal);
  return { "grpc-status": code, "grpc-message": encodeURI(details.toWellFormed()), ...metadata.toHttp2Headers() };
}

/** Anything but a `Refusal` is a fault of ours: the log gets its details, and the client does not. */
export function toRefusal(error: unknown, log: Log): Refusal {
  if (error instanceof Refusal) return error;
  log.error({ err: error }, "a call failed");
  return new Refusal("INTERNAL", "the coordinator failed; see its log");
}
