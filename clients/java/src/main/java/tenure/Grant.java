package tenure;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One holding of one lock, or of several at once. Any thread may use it and release it. */
public final class Grant implements Fenceable, AutoCloseable {
  final Signal<LockLostException> lost = new Signal<>();
  private final Request request;
  private final long token;
  private final AtomicBoolean released = new AtomicBoolean();

  /** Set while a revoked grant is still in Redis, so that its holder has time to stop. */
  private volatile Deadline cutoff;

  Grant(Request request, long token) {
    this.request = request;
    this.token = token;
  }

  /** The first of {@link #names}. */
  public String name() {
    return request.names.get(0);
  }

  @Override
  public List<String> names() {
    return request.names;
  }

  /** Higher than that of every earlier grant of this name. Pass it to storage with each write. */
  @Override
  public long token() {
    return token;
  }

  /** Read from the clock each time. Once false, it stays false. */
  public boolean isHeld() {
    if (released.get()) return false;
    // The loop may be late, or about to apply a renewal, so whoever sees the time run out makes the
    // loss final.
    if (request.lease.deadline.remainingMs() == 0 && !lost.fired()) {
      markLost(request.lease.expiryCause());
      request.lease.loop.post(request::abandon);
      return false;
    }
    return !lost.fired();
  }

  /** Throws a {@link LockLostException} unless the lock is held. */
  public void check() {
    if (!isHeld()) throw loss().orElseGet(() -> request.loss("it has been released")).here();
  }

  /** Why the lock was lost, if it was. A release is no loss. */
  public Optional<LockLostException> loss() {
    return isHeld() ? Optional.empty() : Optional.ofNullable(lost.reason());
  }

  /** The listener runs once, on a thread of its own, when the lock is lost or if it has been. */
  public void onLoss(Consumer<? super LockLostException> listener) {
    Checks.given("a listener", listener);
    lost.listen(loss -> Loop.LISTENERS.execute(() -> listener.accept(loss)));
  }

  /**
   * How long nobody else can be granted the lock, if nothing more is heard. A broken connection can
   * shorten it. After a revocation or a maximum hold, it is the time left to stop the work.
   */
  public Duration remaining() {
    boolean held = isHeld();
    // Read once: the loop drops the cutoff when it passes.
    var frozen = cutoff;
    return Duration.ofMillis(
        held || (frozen != null && !released.get()) ? (long) sureMs(frozen) : 0);
  }

  /**
   * Never throws, ignores interrupts, and is harmless to repeat. In an outage it returns early, and
   * the client keeps trying.
   */
  public void release() {
    giveBack();
  }

  /** Releases the lock. Throws the loss, if there was one and the lock was not released by hand. */
  @Override
  public void close() {
    if (giveBack() && lost.fired()) throw lost.reason().here();
  }

  @Override
  public String toString() {
    return request + " with token " + token;
  }

  /** How long Redis surely keeps the grant. */
  double sureMs() {
    return sureMs(cutoff);
  }

  private double sureMs(Deadline frozen) {
    return Math.min(
        request.lease.deadline.remainingMs(),
        frozen == null ? Double.POSITIVE_INFINITY : frozen.remainingMs());
  }

  void markLost(String cause) {
    if (!released.get()) lost.fire(request.loss(cause));
  }

  void markRevoked(String cause) {
    cutoff = request.lease.deadline.freeze(request::abandon);
    markLost(cause);
  }

  void endCutoff() {
    if (cutoff != null) cutoff.clear();
    cutoff = null;
  }

  /** Returns whether this call was the first. */
  private boolean giveBack() {
    boolean inRedis = isHeld() || cutoff != null;
    boolean first = released.compareAndSet(false, true);
    if (first) request.lease.loop.post(request::abandon);
    if (inRedis) request.released.join();
    return first;
  }
}
