package tenure;

import io.grpc.netty.shaded.io.netty.channel.EventLoop;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;

/**
 * The one thread that does all I/O and owns every lease's state, so that state needs no locks. It
 * never blocks, and never runs a user's code.
 */
final class Loop {
  // Its replacement is missing from the older gRPC versions that an application may choose.
  @SuppressWarnings("deprecation")
  static final EventLoop THREAD =
      new io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup(1, daemons("tenure-io"))
          .next();

  /** For users' listeners. A slow one delays no other. */
  static final Executor LISTENERS = Executors.newCachedThreadPool(daemons("tenure-listener"));

  private Loop() {}

  static void post(Runnable task) {
    THREAD.execute(task);
  }

  static ThreadFactory daemons(String name) {
    return task -> {
      var thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }
}
