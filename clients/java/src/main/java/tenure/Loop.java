package tenure;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;

/**
 * The one thread that owns a lease's state, so that state needs no locks, with its clock and its
 * timers. It never waits, and never runs a user's code.
 *
 * <p>Users' threads wait for the lease only through {@link #join}, {@link #take} and {@link
 * #await}, so a test that steps the loop knows when they have nothing left to do.
 */
interface Loop extends Clock {
  /** Returns false if the task will not run, because the client has been closed. */
  boolean post(Runnable task);

  Future<?> schedule(Runnable task, double delayMs);

  boolean isCurrentThread();

  void stop();

  /** Ignores interrupts, which stay set. */
  void join(CompletableFuture<?> future);

  <T> T take(BlockingQueue<T> queue) throws InterruptedException;

  void await(CountDownLatch latch, long timeoutMs) throws InterruptedException;
}
