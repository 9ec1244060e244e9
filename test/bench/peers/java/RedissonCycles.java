import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** The drivers' "cycles" for Redisson. Arguments: URL, "fenced" or "fair", names, warm-up and duration in ms. */
public final class RedissonCycles {
  public static void main(String[] args) throws Exception {
    Config config = new Config();
    config.setLockWatchdogTimeout(10_000).useSingleServer().setAddress(args[0]);
    RedissonClient client = Redisson.create(config);
    Function<String, RLock> lockOf = args[1].equals("fair") ? client::getFairLock : client::getFencedLock;
    int names = Integer.parseInt(args[2]);
    measure(lockOf, names, Long.parseLong(args[3]));
    System.out.println("{\"perSecond\": " + measure(lockOf, names, Long.parseLong(args[4])) + "}");
    System.exit(0);
  }

  private static double measure(Function<String, RLock> lockOf, int names, long ms) throws Exception {
    long started = System.nanoTime();
    List<Callable<Long>> tasks = new ArrayList<>();
    for (int index = 0; index < names; index++) {
      RLock lock = lockOf.apply("redisson/" + index);
      tasks.add(
          () -> {
            long cycles = 0;
            for (; System.nanoTime() - started < ms * 1_000_000; cycles++) {
              lock.lock();
              lock.unlock();
            }
            return cycles;
          });
    }
    long total = 0;
    for (Future<Long> task : Executors.newFixedThreadPool(names).invokeAll(tasks)) {
      total += task.get();
    }
    return total * 1e9 / (System.nanoTime() - started);
  }
}
