package tenure;

/** The lock is held, and the caller would not wait. */
public final class LockBusyException extends TenureException {
  private static final long serialVersionUID = 1;

  LockBusyException(String message) {
    super(message, Reason.LOCK_BUSY);
  }
}
