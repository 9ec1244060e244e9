package examples;

import java.util.ArrayList;
import java.util.concurrent.CountDownLatch;
import tenure.LockOptions;
import tenure.TenureClient;

/** Five customers queue for one counter, and are served in the order in which they came. */
public final class FairQueue {
  private FairQueue() {}

  public static void main(String[] args) throws InterruptedException {
    try (var client = TenureClient.connect()) {
      var closedCounter = client.acquire("service-counter");
      var customers = new ArrayList<Thread>();
      for (int number = 1; number <= 5; number++) {
        String name = "customer " + number;
        var inLine = new CountDownLatch(1);
        var customer = new Thread(() -> visit(client, name, inLine));
        customers.add(customer);
        customer.start();
        inLine.await();
      }
      closedCounter.release();
      for (var customer : customers) customer.join();
    }
  }

  private static void visit(TenureClient client, String name, CountDownLatch inLine) {
    var options =
        LockOptions.exclusive()
            .onQueued(
                status -> {
                  System.out.println(name + " waits at position " + status.position());
                  inLine.countDown();
                });
    try (var lock = client.acquire("service-counter", options)) {
      System.out.println(name + " is served with token " + lock.token());
    } catch (InterruptedException interrupt) {
      System.out.println(name + " left the queue");
    } finally {
      inLine.countDown();
    }
  }
}
