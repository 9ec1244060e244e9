package tenure;

/** Until when Redis surely keeps the lease. Any thread may read it, and only the loop moves it. */
final class Deadline {
  /** Timers run on the monotonic clock, which misses a suspend. */
  private static final double WALL_CLOCK_POLL_MS = 250;

  private final Runnable onPassed;
  private final Loop loop;
  private final Alarm alarm;
  private volatile Moment at;

  Deadline(Loop loop, Runnable onPassed) {
    this.loop = loop;
    this.onPassed = onPassed;
    alarm = new Alarm(loop, this::ring);
  }

  /** Reads the clocks, since timers may be late. */
  double remainingMs() {
    var moment = at;
    return moment == null ? 0 : loop.msUntil(moment);
  }

  /** Runs {@code onPassed} if that is due. Returns whether time is left. */
  boolean check() {
    if (remainingMs() > 0) return true;
    if (at != null) {
      clear();
      onPassed.run();
    }
    return false;
  }

  /** Counts from when the renewal was sent: Redis cannot have started its own count earlier. */
  void renew(Moment sentAt, double ttlMs) {
    check();
    var next = end(sentAt, ttlMs);
    if (at == null || at.monotonic() <= next.monotonic()) set(next);
  }

  /** The margin covers clocks that run at slightly different rates, and a late timer. */
  static Moment end(Moment sentAt, double ttlMs) {
    return sentAt.plus(ttlMs - Math.max(100, ttlMs * 0.03));
  }

  void shorten(double toMs) {
    cut(loop.now().plus(toMs));
  }

  void cut(Moment to) {
    if (loop.msUntil(to) < remainingMs()) set(to);
    check();
  }

  /** A copy that later renewals of this one do not move. */
  Moment freeze() {
    return at == null ? loop.now() : at;
  }

  void clear() {
    at = null;
    alarm.cancel();
  }

  void set(Moment moment) {
    at = moment;
    arm();
  }

  private void ring() {
    if (check()) arm();
  }

  private void arm() {
    alarm.set(Math.min(remainingMs(), WALL_CLOCK_POLL_MS));
  }
}
