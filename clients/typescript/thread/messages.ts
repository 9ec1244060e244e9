import { ClientClosedError, errorFor, type Reason, type TenureError, UnavailableError } from "../errors.js";
import type { AcquireOptions, QueueStatus } from "../options.js";

export type Command =
  | { type: "acquire"; id: number; names: readonly string[]; options: AcquireOptions }
  /** Ends a wait or a grant. It is answered with "released". */
  | { type: "release"; id: number }
  /** Answered with "confirmed". */
  | { type: "confirm"; id: number }
  | { type: "close" };

export type ThreadEvent =
  | { type: "connected"; terms: { ttlMs: number; graceMs: number } | undefined }
  | { type: "disconnected" | "failed"; error: PlainError }
  | ({ type: "deadline" | "pulse" } & DeadlineSnapshot)
  | { type: "confirmed"; id: number; lasted: boolean }
  | { type: "queued"; id: number; status: QueueStatus }
  | { type: "granted"; id: number; token: bigint }
  | { type: "refused"; id: number; error: PlainError }
  | { type: "lost"; id: number; message: string; revoked: boolean }
  | { type: "released"; id: number }
  | { type: "closed" };

/** How long the lease has left, and how long it is vouched for, from a reading of the two clocks that threads share. */
export interface DeadlineSnapshot {
  hrtime: bigint;
  wall: number;
  remainingMs: number;
  vouchedMs: number;
}

/** An error loses its class on the way between threads. */
export interface PlainError {
  reason: Reason;
  message: string;
  retryAfterMs?: number;
}

export function toPlain(error: TenureError): PlainError {
  const retryAfterMs = error instanceof UnavailableError ? error.retryAfterMs : undefined;
  return { reason: error.reason, message: error.message, retryAfterMs };
}

export function fromPlain({ reason, message, retryAfterMs }: PlainError): TenureError {
  return reason === "CLIENT_CLOSED" ? new ClientClosedError() : errorFor(reason, message, retryAfterMs);
}
