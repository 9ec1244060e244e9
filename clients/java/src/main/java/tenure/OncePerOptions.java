package tenure;

import java.time.Instant;

/** How {@code oncePer} asks. Immutable: each method returns a changed copy. */
public final class OncePerOptions {
  private static final OncePerOptions DEFAULTS = new OncePerOptions(false, null);

  final boolean peek;
  final Instant dueAt;

  private OncePerOptions(boolean peek, Instant dueAt) {
    this.peek = peek;
    this.dueAt = dueAt;
  }

  public static OncePerOptions defaults() {
    return DEFAULTS;
  }

  /** Only asks whether the work is due, and records nothing. */
  public OncePerOptions peek() {
    return new OncePerOptions(true, dueAt);
  }

  /**
   * When this process's own clock started the attempt. The period then counts from that time, so a
   * wait for the lock does not make the next run look early.
   */
  public OncePerOptions dueAt(Instant time) {
    return new OncePerOptions(peek, Checks.given("dueAt", time));
  }
}
