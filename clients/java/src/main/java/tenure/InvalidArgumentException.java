package tenure;

/** A name, duration, address or other option is malformed or out of range. */
public final class InvalidArgumentException extends TenureException {
  private static final long serialVersionUID = 1;

  InvalidArgumentException(String message) {
    super(message, Reason.INVALID_ARGUMENT);
  }
}
