package tenure;

/** The lock may now be someone else's. */
public final class LockLostException extends TenureException {
  private static final long serialVersionUID = 1;
  private final transient Object result;

  LockLostException(String message, Object result) {
    super(message, Reason.LOCK_LOST);
    this.result = result;
  }

  /** What the body of {@code withLock} returned, or null. */
  public Object result() {
    return result;
  }
}
