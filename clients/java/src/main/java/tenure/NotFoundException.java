package tenure;

/** There is no such job or run. */
public final class NotFoundException extends TenureException {
  private static final long serialVersionUID = 1;

  NotFoundException(String message) {
    super(message, Reason.NOT_FOUND);
  }
}
