package tenure;

import io.grpc.netty.shaded.io.netty.channel.EventLoop;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/**
 * The one thread that does a client's I/O and owns its lease's state, so that state needs no locks.
 * It never waits, and never runs a user's code. Each client has its own, so none can delay another.
 */
final class Loop {
  /** For users' listeners. A slow one delays no other. */
  static final Executor LISTENERS = Executors.newCachedThreadPool(daemons("tenure-listener"));

  // Its replacement is missing from the older gRPC versions that an application may choose.
  @SuppressWarnings("deprecation")
  final EventLoop thread =
      new io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup(1, daemons("tenure-io"))
          .next();

  /** Returns false if the task will not run, because the client has been closed. */
  boolean post(Runnable task) {
    try {
      thread.execute(task);
      return true;
    } catch (RejectedExecutionException stopped) {
      return false;
    }
  }

  /** Leaves gRPC a moment to finish with its connections. */
  void stop() {
    thread.parent().shutdownGracefully(1, 5, TimeUnit.SECONDS);
  }

  static ThreadFactory daemons(String name) {
    return task -> {
      var thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }
}
