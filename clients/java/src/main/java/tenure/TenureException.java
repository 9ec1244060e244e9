package tenure;

import java.time.Duration;

/** Every failure that Tenure reports. Branch on the class or the reason, never on the text. */
public class TenureException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private final Reason reason;

  TenureException(String message, Reason reason) {
    super(message);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }

  /** A copy with the caller's stack, of an error that was made on the loop and may be shared. */
  TenureException here() {
    return of(
        reason,
        getMessage(),
        this instanceof UnavailableException error ? error.retryAfter() : null);
  }

  static TenureException of(Reason reason, String message, Duration retryAfter) {
    return switch (reason) {
      case INVALID_ARGUMENT -> new InvalidArgumentException(message);
      case LOCK_BUSY -> new LockBusyException(message);
      case WAIT_TIMED_OUT -> new WaitTimeoutException(message);
      case LOCK_LOST -> new LockLostException(message, null);
      case UNAUTHENTICATED, PERMISSION_DENIED -> new DeniedException(message, reason);
      case LIMIT_EXCEEDED, STORE_FULL -> new LimitExceededException(message, reason);
      case LIMIT_MISMATCH -> new LimitMismatchException(message);
      case NOT_FOUND -> new NotFoundException(message);
      case CLIENT_CLOSED -> new ClientClosedException();
      case WRONG_STATE, PROTOCOL_VIOLATION -> new TenureException(message, reason);
      default -> new UnavailableException(message, reason, retryAfter);
    };
  }
}
