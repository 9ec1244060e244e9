package tenure;

/** A limit of the coordinator was passed, or Redis is full. */
public final class LimitExceededException extends TenureException {
  private static final long serialVersionUID = 1;

  LimitExceededException(String message, Reason reason) {
    super(message, reason);
  }
}
