package tenure;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;

/** Changes to follow. It is immutable, and does nothing until {@link #forEach}. */
public final class Watch<T> {
  final Feed feed;
  private final Function<LockInfo, T> view;
  private final Consumer<? super TenureException> onDisconnected;

  Watch(Feed feed, Function<LockInfo, T> view, Consumer<? super TenureException> onDisconnected) {
    this.feed = feed;
    this.view = view;
    this.onDisconnected = onDisconnected;
  }

  /** Runs when the watch loses touch. It goes on trying, and then reports what is different. */
  public Watch<T> onDisconnected(Consumer<? super TenureException> listener) {
    return new Watch<>(feed, view, listener);
  }

  /**
   * Runs the listener on this thread, until the thread is interrupted, the listener throws or the
   * client closes.
   */
  public void forEach(Consumer<? super T> listener) throws InterruptedException {
    Checks.given("a listener", listener);
    var last = new AtomicReference<T>();
    feed.follow(
        lock -> {
          T next = view.apply(lock);
          if (!next.equals(last.getAndSet(next))) listener.accept(next);
        },
        onDisconnected == null ? error -> {} : onDisconnected);
  }
}
