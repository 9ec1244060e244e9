package tenure;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Tells a client's listeners of its connection, in order and off the loop. */
final class Events {
  /** A listener that hangs misses the oldest news. */
  private final Executor inOrder =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(1_000),
          Threads.daemons("tenure-events"),
          new ThreadPoolExecutor.DiscardOldestPolicy());

  private final Runnable onConnected;
  private final Consumer<? super TenureException> onDisconnected;

  Events(ClientBuilder settings) {
    onConnected = settings.onConnected;
    onDisconnected = settings.onDisconnected;
  }

  void connected() {
    if (onConnected != null) inOrder.execute(onConnected);
  }

  void disconnected(TenureException error) {
    if (onDisconnected != null) inOrder.execute(() -> onDisconnected.accept(error));
  }
}
