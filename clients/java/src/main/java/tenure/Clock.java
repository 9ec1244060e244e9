package tenure;

/** The time, in ms. Any thread may read it. */
interface Clock {
  double monotonicMs();

  double wallMs();

  default Moment now() {
    return new Moment(monotonicMs(), wallMs());
  }

  /** By whichever clock leaves less. */
  default double msUntil(Moment moment) {
    return Math.max(0, Math.min(moment.monotonic() - monotonicMs(), moment.wall() - wallMs()));
  }
}
