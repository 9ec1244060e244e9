package tenure;

/** The lock is in use with another semaphore limit, or with none. */
public final class LimitMismatchException extends TenureException {
  private static final long serialVersionUID = 1;

  LimitMismatchException(String message) {
    super(message, Reason.LIMIT_MISMATCH);
  }
}
