package tenure;

import java.util.concurrent.Future;

/** A timer on the loop that is cheap to postpone. */
final class Alarm {
  private final Loop loop;
  private final Runnable action;
  private Future<?> scheduled;
  private double scheduledFor;
  private double dueAt;

  Alarm(Loop loop, Runnable action) {
    this.loop = loop;
    this.action = action;
  }

  boolean isSet() {
    return scheduled != null;
  }

  void set(double ms) {
    dueAt = loop.monotonicMs() + ms;
    if (isSet() && scheduledFor <= dueAt) return;
    cancel();
    scheduledFor = dueAt;
    scheduled = loop.schedule(this::ring, ms);
  }

  void cancel() {
    if (isSet()) scheduled.cancel(false);
    scheduled = null;
  }

  private void ring() {
    scheduled = null;
    double leftMs = dueAt - loop.monotonicMs();
    if (leftMs > 0) set(leftMs);
    else action.run();
  }
}
