package tenure;

/**
 * Both clocks, in ms: the monotonic one stops in a suspended machine, and the other can be set
 * back.
 */
record Moment(double monotonic, double wall) {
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
}
