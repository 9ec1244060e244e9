package tenure;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CountDownLatch;
import java.util.function.BooleanSupplier;

/**
 * How lately the loop could have seen its connection break. A break frees the locks after the drop
 * grace, so a client that has been stalled for nearly that long is in doubt, whatever its deadline
 * says. Any thread may read it, and only the loop moves it.
 */
final class Pulse {
  private static final double MIN_GRACE_MS = 500;
  private static final int BEATS_PER_GRACE = 24;

  /** I/O gets this many whole intervals to deliver a break that came before a beat. */
  private static final int SETTLING_BEATS = 3;

  /** A reader waits for this many intervals: a doubt takes 4, unless the loop is short of CPU. */
  private static final int MOST_WAITS = 24;

  private final Deque<Moment> beats = new ArrayDeque<>();
  private final Loop loop;
  private final Runnable onDoubt;
  private final Alarm alarm;
  private volatile Moment seenAt;
  private Moment renewedAt;

  /** Opens when the doubt ends. Null unless a reader has waited for that. */
  private CountDownLatch certainty;

  /** Zero while a break cannot free a lock before the deadline. */
  private volatile double graceMs;

  Pulse(Loop loop, Runnable onDoubt) {
    this.loop = loop;
    this.onDoubt = onDoubt;
    alarm = new Alarm(loop, this::beat);
    seenAt = loop.now();
    renewedAt = seenAt;
  }

  void setTerms(TenureClient.Terms terms) {
    stop();
    graceMs =
        terms.dropGrace().compareTo(terms.ttl()) >= 0
            ? 0
            : Math.max(terms.dropGrace().toMillis(), MIN_GRACE_MS);
    start();
  }

  void start() {
    if (graceMs > 0 && !alarm.isSet()) alarm.set(graceMs / BEATS_PER_GRACE);
  }

  void stop() {
    alarm.cancel();
  }

  synchronized void renewed(Moment sentAt) {
    renewedAt = renewedAt.orLater(sentAt);
    see(sentAt);
  }

  /** Whether an answered renewal shows that no break can have freed the locks by {@code time}. */
  synchronized boolean proves(Moment time) {
    return graceMs == 0 || time.isBefore(renewedAt.plus(graceMs * 5 / 6));
  }

  /** How long no break that is still unseen can have freed the locks. */
  double vouchedMs() {
    return graceMs == 0 ? Double.POSITIVE_INFINITY : loop.msUntil(seenAt.plus(graceMs * 5 / 6));
  }

  boolean inDoubt() {
    return vouchedMs() == 0;
  }

  /**
   * Waits for a doubt to end, while the answer still {@code matters}. Returns whether it has. The
   * wait is counted in steps, so that another pause of this process uses up only one of them.
   */
  boolean awaitCertainty(BooleanSupplier matters) {
    if (!inDoubt()) return true;
    if (loop.isCurrentThread()) return false;
    boolean interrupted = Thread.interrupted();
    try {
      for (int waits = 0; waits < MOST_WAITS && matters.getAsBoolean(); waits++) {
        try {
          if (awaitBeat()) return true;
        } catch (InterruptedException interrupt) {
          interrupted = true;
        }
      }
      return !inDoubt();
    } finally {
      if (interrupted) Thread.currentThread().interrupt();
    }
  }

  private boolean awaitBeat() throws InterruptedException {
    CountDownLatch latch;
    synchronized (this) {
      if (!inDoubt()) return true;
      if (certainty == null) certainty = new CountDownLatch(1);
      latch = certainty;
    }
    loop.await(latch, 1 + (long) (graceMs / BEATS_PER_GRACE));
    return !inDoubt();
  }

  /** The next is timed from now, so that beats never catch up in a burst after a stall. */
  private void beat() {
    beats.add(loop.now());
    if (beats.size() > SETTLING_BEATS) see(beats.remove());
    start();
    if (inDoubt()) onDoubt.run();
  }

  private synchronized void see(Moment time) {
    seenAt = seenAt.orLater(time);
    if (certainty == null || inDoubt()) return;
    certainty.countDown();
    certainty = null;
  }
}
