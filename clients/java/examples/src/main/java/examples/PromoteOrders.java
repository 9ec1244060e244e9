package examples;

import tenure.TenureClient;

/**
 * Every two hours one node lists the orders to promote, and all nodes share the list in batches of
 * 10. Start several. To see a run now: {@code tenure jobs trigger promote-orders --wait}
 */
public final class PromoteOrders {
  private PromoteOrders() {}

  public static void main(String[] args) throws InterruptedException {
    var client = TenureClient.connect();
    var job =
        client
            .job("promote-orders", Integer.class)
            .schedule("0 0 */2 * * ?")
            .batchSize(10)
            .produce(
                (claim, orders) -> {
                  System.out.println("listing orders for " + claim.runId());
                  // A database cursor would do as well: the list is never held in memory.
                  for (int order = 1; order <= 100; order++) orders.accept(order);
                })
            .consume(
                (order, claim) -> {
                  Thread.sleep(20); // The work.
                  System.out.println("promoted order " + order);
                })
            .open();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  job.close();
                  client.close();
                }));
    System.out.println("waiting for runs");
  }
}
