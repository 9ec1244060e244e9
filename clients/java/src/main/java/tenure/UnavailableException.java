package tenure;

import java.time.Duration;
import java.util.Objects;

/**
 * Nobody can say now whether the lock is free: no coordinator answers, or Redis is down or
 * recovering.
 */
public final class UnavailableException extends TenureException {
  private static final long serialVersionUID = 1;
  private final Duration retryAfter;

  UnavailableException(String message, Reason reason, Duration retryAfter) {
    super(message, reason);
    this.retryAfter = Objects.requireNonNullElse(retryAfter, Duration.ofSeconds(1));
  }

  public Duration retryAfter() {
    return retryAfter;
  }
}
