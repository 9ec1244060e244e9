package tenure;

/** Storage has seen a higher token, so a guard refused the work. */
public final class StaleTokenException extends TenureException {
  private static final long serialVersionUID = 1;
  private final String resource;
  private final long token;
  private final long highest;

  StaleTokenException(String resource, long token, long highest) {
    super(
        "the token "
            + token
            + " for "
            + Checks.quote(resource)
            + " is stale: storage has seen "
            + highest,
        Reason.STALE_TOKEN);
    this.resource = resource;
    this.token = token;
    this.highest = highest;
  }

  public String resource() {
    return resource;
  }

  public long token() {
    return token;
  }

  public long highest() {
    return highest;
  }
}
