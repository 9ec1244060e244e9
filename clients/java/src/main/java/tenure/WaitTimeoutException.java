package tenure;

/** The lock was still held when the wait ended. */
public final class WaitTimeoutException extends TenureException {
  private static final long serialVersionUID = 1;

  WaitTimeoutException(String message) {
    super(message, Reason.WAIT_TIMED_OUT);
  }
}
