package tenure;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;

/**
 * A loop whose time moves only when the test says. Its tasks run on the test's thread. A user's
 * blocking call gets a thread of its own, and only one thread runs at a time, so no order varies.
 */
final class SteppedLoop implements Loop, AutoCloseable {
  private record Timer(double dueAt, long order, Runnable task, Future<?> handle) {}

  private final Queue<Runnable> tasks = new ArrayDeque<>();
  private final Queue<Timer> timers =
      new PriorityQueue<>(Comparator.comparingDouble(Timer::dueAt).thenComparingLong(Timer::order));
  private final List<Caller<?>> callers = new ArrayList<>();
  private final Semaphore testsTurn = new Semaphore(0);
  private Caller<?> running;
  private boolean inTask;
  private boolean stalled;
  private boolean stopped;
  private long scheduled;
  private double nowMs;
  private double wallAheadMs = 1_800_000_000_000.0;

  /** A user's thread, which makes one call. */
  final class Caller<T> {
    final CompletableFuture<T> outcome = new CompletableFuture<>();
    private final Semaphore turn = new Semaphore(0);
    private BooleanSupplier ready = () -> true;
    private boolean interrupted;

    void interrupt() {
      interrupted = true;
    }

    private void run(Callable<T> call) {
      turn.acquireUninterruptibly();
      try {
        outcome.complete(call.call());
      } catch (Throwable error) {
        outcome.completeExceptionally(error);
      }
      callers.remove(this);
      testsTurn.release();
    }
  }

  /** The call begins when the loop next runs. */
  <T> Caller<T> call(Callable<T> call) {
    var caller = new Caller<T>();
    callers.add(caller);
    Threads.daemons("caller").newThread(() -> caller.run(call)).start();
    return caller;
  }

  /** Runs all that is ready, and leaves the clock where it is. */
  void settle() {
    runUntil(nowMs);
  }

  void advance(double ms) {
    stalled = false;
    runUntil(nowMs + ms);
  }

  /** No timer fires until the next {@link #advance}. */
  void stall(double ms) {
    stalled = true;
    nowMs += ms;
  }

  /** Time passes for users' threads, while the loop gets no CPU. */
  void starve(long ms) {
    for (long left = ms; left > 0; left--) {
      stall(1);
      while (runCaller()) {}
    }
  }

  void suspend(double ms) {
    wallAheadMs += ms;
  }

  /** Ends the calls that still wait. */
  @Override
  public void close() {
    stop();
    while (!callers.isEmpty()) resume(callers.get(0));
  }

  @Override
  public double monotonicMs() {
    return nowMs;
  }

  @Override
  public double wallMs() {
    return nowMs + wallAheadMs;
  }

  @Override
  public boolean post(Runnable task) {
    return !stopped && tasks.add(task);
  }

  @Override
  public Future<?> schedule(Runnable task, double delayMs) {
    // Rounding must not swallow a tiny delay, or a timer that sets itself again would never end.
    double dueAt = delayMs > 0 ? Math.max(nowMs + delayMs, Math.nextUp(nowMs)) : nowMs;
    var timer = new Timer(dueAt, scheduled++, task, new CompletableFuture<>());
    timers.add(timer);
    return timer.handle();
  }

  @Override
  public boolean isCurrentThread() {
    return inTask;
  }

  @Override
  public void stop() {
    stopped = true;
  }

  @Override
  public void join(CompletableFuture<?> future) {
    blockUntil(future::isDone);
    future.join();
  }

  @Override
  public <T> T take(BlockingQueue<T> queue) throws InterruptedException {
    blockInterruptiblyUntil(() -> !queue.isEmpty());
    return queue.remove();
  }

  @Override
  public void await(CountDownLatch latch, long timeoutMs) throws InterruptedException {
    double until = nowMs + timeoutMs;
    // So that the clock stops there.
    schedule(() -> {}, timeoutMs);
    blockInterruptiblyUntil(() -> latch.getCount() == 0 || nowMs >= until);
  }

  private void runUntil(double endMs) {
    while (runTask() || runCaller() || fireTimer(endMs)) {}
    nowMs = endMs;
  }

  private boolean runTask() {
    if (tasks.isEmpty()) return false;
    inTask = true;
    tasks.remove().run();
    inTask = false;
    return true;
  }

  private boolean runCaller() {
    var next = callers.stream().filter(caller -> caller.ready.getAsBoolean()).findFirst();
    next.ifPresent(this::resume);
    return next.isPresent();
  }

  private boolean fireTimer(double endMs) {
    if (stalled || timers.isEmpty() || timers.peek().dueAt() > endMs) return false;
    var timer = timers.remove();
    nowMs = Math.max(nowMs, timer.dueAt());
    if (!timer.handle().isCancelled()) tasks.add(timer.task());
    return true;
  }

  private void resume(Caller<?> caller) {
    running = caller;
    caller.turn.release();
    testsTurn.acquireUninterruptibly();
    running = null;
  }

  private void blockInterruptiblyUntil(BooleanSupplier ready) throws InterruptedException {
    var caller = caller();
    blockUntil(() -> caller.interrupted || ready.getAsBoolean());
    if (!caller.interrupted) return;
    caller.interrupted = false;
    throw new InterruptedException();
  }

  private void blockUntil(BooleanSupplier ready) {
    var caller = caller();
    if (!stopped && !ready.getAsBoolean()) {
      caller.ready = ready;
      testsTurn.release();
      caller.turn.acquireUninterruptibly();
    }
    if (stopped) throw new AssertionError("the test has ended");
  }

  private Caller<?> caller() {
    if (running == null) throw new AssertionError("only a call on a thread of its own may wait");
    return running;
  }
}
