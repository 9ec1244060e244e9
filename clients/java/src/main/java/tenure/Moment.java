package tenure;

import java.util.function.LongSupplier;

/**
 * Both clocks, in ms: the monotonic one stops in a suspended machine, and the other can be set
 * back.
 */
record Moment(double monotonic, double wall) {
  private static final long ORIGIN = System.nanoTime();
  static volatile LongSupplier wallClock = System::currentTimeMillis;

  static Moment now() {
    return new Moment(monotonicMs(), wallClock.getAsLong());
  }

  static double monotonicMs() {
    return (System.nanoTime() - ORIGIN) / 1e6;
  }

  Moment plus(double ms) {
    return new Moment(monotonic + ms, wall + ms);
  }

  Moment orLater(Moment other) {
    return other.monotonic > monotonic ? other : this;
  }

  /** By both clocks. */
  boolean isBefore(Moment other) {
    return monotonic < other.monotonic && wall < other.wall;
  }

  double remainingMs() {
    return Math.max(0, Math.min(monotonic - monotonicMs(), wall - wallClock.getAsLong()));
  }
}
