package tenure;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** A worker's right to produce a run's items, or to consume one of them. */
public final class Claim {
  private final tenure.gen.Claim wire;
  private final int attempt;
  private final Grant worker;
  private final List<Runnable> removers = new CopyOnWriteArrayList<>();

  Claim(tenure.gen.Claim wire, int attempt, Grant worker) {
    this.wire = wire;
    this.attempt = attempt;
    this.worker = worker;
  }

  public String runId() {
    return wire.getRunId();
  }

  /** Empty for a run on demand. */
  public Optional<Instant> scheduledAt() {
    return Wire.instant(wire.hasScheduledAt(), wire.getScheduledAt());
  }

  public Optional<String> key() {
    return wire.hasKey() ? Optional.of(wire.getKey()) : Optional.empty();
  }

  /**
   * Higher than that of every earlier claim on the same work. Pass it to storage with each write.
   */
  public long token() {
    return wire.getToken();
  }

  /** From 1. */
  public int attempt() {
    return attempt;
  }

  /** False once the work may pass to another worker. */
  public boolean isHeld() {
    return worker.isHeld();
  }

  /** Throws a {@link LockLostException} unless it is held. */
  public void check() {
    worker.check();
  }

  /**
   * The listener runs on a thread of its own, if the claim is lost before this piece of work ends.
   */
  public void onLoss(Consumer<? super LockLostException> listener) {
    Checks.given("a listener", listener);
    removers.add(worker.lost.listen(loss -> Loop.LISTENERS.execute(() -> listener.accept(loss))));
  }

  void end() {
    removers.forEach(Runnable::run);
  }
}
