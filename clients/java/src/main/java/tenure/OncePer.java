package tenure;

import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import tenure.v1.JobOuterClass.OncePerRequest;
import tenure.v1.JobServiceGrpc;

/** Asks whether this caller is the one to do some work in this period. */
final class OncePer {
  private static final SecureRandom RANDOM = new SecureRandom();

  private OncePer() {}

  /** {@code lock} may be null. */
  static boolean isDue(
      Calls calls, String name, Grant lock, Duration period, OncePerOptions options)
      throws InterruptedException {
    var request =
        OncePerRequest.newBuilder()
            .setName(Checks.name(name))
            .setPeriod(Wire.of(Checks.duration("a period", period, Checks.YEAR)));
    if (!Checks.given("options", options).peek) {
      request.setRequestId(RANDOM.nextLong(1, Long.MAX_VALUE));
      if (lock != null) request.setToken(lock.token());
    }
    return calls
        .retrying(
            Double.POSITIVE_INFINITY,
            () -> {
              // An outage adds to the wait, so each attempt measures it again.
              if (options.dueAt != null) request.setWaited(Wire.of(since(options.dueAt)));
              return calls.once(JobServiceGrpc.getOncePerMethod(), request.build());
            })
        .getDue();
  }

  /** A timer can fire a little before its time. */
  private static Duration since(Instant dueAt) {
    var waited = Duration.between(dueAt, Instant.now());
    return waited.isNegative()
        ? Duration.ZERO
        : Checks.duration("the time since dueAt", waited, Checks.YEAR);
  }
}
