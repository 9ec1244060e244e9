import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;

/** One cycle at a time of the recipe in ../zookeeper.mjs, on one name. Arguments: address, warm-up and duration in ms. */
public final class ZooKeeperCycles {
  public static void main(String[] args) throws Exception {
    ZooKeeper client = new ZooKeeper(args[0], 10_000, event -> {});
    String folder = client.create("/java", null, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_SEQUENTIAL);
    measure(client, folder, Long.parseLong(args[1]));
    System.out.println("{\"perSecond\": " + measure(client, folder, Long.parseLong(args[2])) + "}");
    System.exit(0);
  }

  private static double measure(ZooKeeper client, String folder, long ms) throws Exception {
    long started = System.nanoTime();
    long cycles = 0;
    for (; System.nanoTime() - started < ms * 1_000_000; cycles++) {
      client.create(
          folder + "/n", null, Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL_SEQUENTIAL, (code, path, context, name) -> {}, null);
      client.delete(folder + "/" + client.getChildren(folder, false).get(0), -1);
    }
    return cycles * 1e9 / (System.nanoTime() - started);
  }
}
