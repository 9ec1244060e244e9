import type { ErrorReason } from "../../proto/typescript/gen/tenure/v1/error_reason.js";

/** The protocol's reasons, and those that only a client can know. */
export type Reason = keyof typeof ErrorReason | "UNREACHABLE" | "CLIENT_CLOSED" | "STALE_TOKEN";

/** The base of the client's errors. Branch on the class or on `reason`, never on the text. */
export class TenureError extends Error {
  // Spelled out in each class, since a minifier renames classes.
  override name = "TenureError";

  constructor(
    message: string,
    readonly reason: Reason,
  ) {
    super(message);
  }
}

/** A name, duration, address or other option is malformed or out of range. */
export class InvalidArgumentError extends TenureError {
  override name = "InvalidArgumentError";

  constructor(message: string) {
    super(message, "INVALID_ARGUMENT");
  }
}

/** The lock is held, and the caller would not wait. */
export class LockBusyError extends TenureError {
  override name = "LockBusyError";
}

/** The lock was still held when the wait ended. */
export class WaitTimeoutError extends TenureError {
  override name = "WaitTimeoutError";
}

/** The lock may now be someone else's. */
export class LockLostError extends TenureError {
  override name = "LockLostError";

  /** What the body of `withLock` returned. */
  result?: unknown;

  constructor(message: string) {
    super(message, "LOCK_LOST");
  }
}

/** Storage has seen a higher token, so a guard refused the work. */
export class StaleTokenError extends TenureError {
  override name = "StaleTokenError";

  constructor(
    readonly resource: string,
    readonly token: bigint,
    readonly highest: bigint,
  ) {
    super(`the token ${token} for ${JSON.stringify(resource)} is stale: storage has seen ${highest}`, "STALE_TOKEN");
  }
}

/** The lock is in use as a semaphore and the request has no limit, or the other way round. */
export class LimitMismatchError extends TenureError {
  override name = "LimitMismatchError";
}

/** There is no such job or run. */
export class NotFoundError extends TenureError {
  override name = "NotFoundError";
}

/** The API key is missing, unknown, or lacks the role. */
export class DeniedError extends TenureError {
  override name = "DeniedError";
}

/** A limit of the coordinator was passed, or Redis is full. */
export class LimitExceededError extends TenureError {
  override name = "LimitExceededError";
}

/** Nobody can say now whether the lock is free: no coordinator answers, Redis is down, or it is recovering. */
export class UnavailableError extends TenureError {
  override name = "UnavailableError";

  constructor(
    message: string,
    reason: Reason,
    /** How long to pause before trying again. */
    readonly retryAfterMs = 1_000,
  ) {
    super(message, reason);
  }
}

/** The client was closed before the call, or while it waited. */
export class ClientClosedError extends TenureError {
  override name = "ClientClosedError";

  constructor() {
    super("the client is closed", "CLIENT_CLOSED");
  }
}

export function errorFor(reason: Reason, message: string, retryAfterMs?: number): TenureError {
  switch (reason) {
    case "INVALID_ARGUMENT":
      return new InvalidArgumentError(message);
    case "LOCK_BUSY":
      return new LockBusyError(message, reason);
    case "WAIT_TIMED_OUT":
      return new WaitTimeoutError(message, reason);
    case "LOCK_LOST":
      return new LockLostError(message);
    case "UNAUTHENTICATED":
    case "PERMISSION_DENIED":
      return new DeniedError(message, reason);
    case "LIMIT_EXCEEDED":
    case "STORE_FULL":
      return new LimitExceededError(message, reason);
    case "LIMIT_MISMATCH":
      return new LimitMismatchError(message, reason);
    case "NOT_FOUND":
      return new NotFoundError(message, reason);
    case "WRONG_STATE":
    case "PROTOCOL_VIOLATION":
      return new TenureError(message, reason);
    default:
      return new UnavailableError(message, reason, retryAfterMs);
  }
}
