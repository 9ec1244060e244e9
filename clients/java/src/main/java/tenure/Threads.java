package tenure;

import java.util.Arrays;

/** Which threads are worth waiting for. */
final class Threads {
  private Threads() {}

  /**
   * Whether the thread will do no more work. One in {@code System.exit} never returns, and waits
   * for the shutdown hook that may be asking.
   */
  static boolean isOver(Thread thread) {
    return !thread.isAlive()
        || Arrays.stream(thread.getStackTrace())
            .anyMatch(frame -> frame.getClassName().equals("java.lang.Shutdown"));
  }
}
