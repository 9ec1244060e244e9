package tenure;

/** The client was closed before or during the call. */
public final class ClientClosedException extends TenureException {
  private static final long serialVersionUID = 1;

  ClientClosedException() {
    super("the client is closed", Reason.CLIENT_CLOSED);
  }
}
