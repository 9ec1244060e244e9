package tenure;

import java.util.Optional;

/** An exclusive lock whose holder shows a value to everyone else. */
public final class Election {
  /** Its token is higher than that of every earlier leader. */
  public record Leader(String value, long token, OwnerInfo owner) {}

  private final TenureClient client;
  private final String name;

  Election(TenureClient client, String name) {
    this.client = client;
    this.name = name;
  }

  /**
   * Returns once this candidate leads. Lead only while the grant is held, and release it to resign.
   */
  public Grant campaign(String value) throws InterruptedException {
    return campaign(value, LockOptions.exclusive());
  }

  public Grant campaign(String value, LockOptions options) throws InterruptedException {
    if (Checks.given("options", options).shared || options.limit > 0)
      throw new InvalidArgumentException("a campaign must be exclusive");
    return client.acquire(name, options.value(value));
  }

  /** Empty if nobody leads. Throws {@link UnavailableException} if nobody can tell. */
  public Optional<Leader> leader() throws InterruptedException {
    var details = client.inspect(name, 1);
    if (details.lock().holderCount() > 0 || details.recovery().isZero())
      return leaderOf(details.lock());
    throw new UnavailableException(
        "Redis may have lost data, and no leader has come back yet",
        Reason.RECOVERING,
        details.recovery());
  }

  /** The present leader or none, and then each change. */
  public Watch<Optional<Leader>> watch() {
    return new Watch<>(client.watch(name).feed, Election::leaderOf, null);
  }

  private static Optional<Leader> leaderOf(LockInfo lock) {
    return lock.holders().stream()
        .findFirst()
        .map(holder -> new Leader(holder.value(), holder.token(), holder.owner()));
  }
}
