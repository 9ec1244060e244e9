package tenure;

import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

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
    dueAt = Moment.monotonicMs() + ms;
    if (isSet() && scheduledFor <= dueAt) return;
    cancel();
    scheduledFor = dueAt;
    scheduled = loop.thread.schedule(this::ring, (long) (ms * 1e6), TimeUnit.NANOSECONDS);
  }

  void cancel() {
    if (isSet()) scheduled.cancel(false);
    scheduled = null;
  }

  private void ring() {
    scheduled = null;
    double leftMs = dueAt - Moment.monotonicMs();
    if (leftMs > 0) set(leftMs);
    else action.run();
  }
}
