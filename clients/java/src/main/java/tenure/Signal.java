package tenure;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** Something that happens at most once, and ends waits with its reason. */
final class Signal<E extends RuntimeException> {
  private final Set<Consumer<? super E>> listeners = new LinkedHashSet<>();
  private volatile E reason;

  /** Null until it has fired. */
  E reason() {
    return reason;
  }

  boolean fired() {
    return reason != null;
  }

  void check() {
    if (fired()) throw reason;
  }

  /** Returns whether this call was the first. */
  boolean fire(E why) {
    List<Consumer<? super E>> told;
    synchronized (this) {
      if (fired()) return false;
      reason = why;
      told = List.copyOf(listeners);
      listeners.clear();
    }
    told.forEach(listener -> listener.accept(why));
    return true;
  }

  /** The listener may run on the loop. Returns what removes it. */
  Runnable listen(Consumer<? super E> listener) {
    synchronized (this) {
      if (!fired()) {
        listeners.add(listener);
        return () -> remove(listener);
      }
    }
    listener.accept(reason);
    return () -> {};
  }

  private synchronized void remove(Consumer<? super E> listener) {
    listeners.remove(listener);
  }

  /** Waits for the future, which the first signal to fire makes fail. */
  static <T> T await(CompletableFuture<T> future, List<Signal<?>> signals)
      throws InterruptedException {
    var removers = new ArrayList<Runnable>();
    for (var signal : signals) removers.add(signal.listen(future::completeExceptionally));
    try {
      return future.get();
    } catch (ExecutionException failure) {
      throw (RuntimeException) failure.getCause();
    } finally {
      removers.forEach(Runnable::run);
    }
  }
}
