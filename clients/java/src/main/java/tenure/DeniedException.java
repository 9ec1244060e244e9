package tenure;

/** The API key is missing, unknown, or lacks the role. */
public final class DeniedException extends TenureException {
  private static final long serialVersionUID = 1;

  DeniedException(String message, Reason reason) {
    super(message, reason);
  }
}
