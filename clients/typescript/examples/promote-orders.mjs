// Every two hours one node lists the orders to promote, and all nodes share the list in batches of 10.
// Start several of these. To see a run now: tenure jobs trigger promote-orders --wait
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "tenure";

const client = await connect();
const job = await client.job("promote-orders", {
  schedule: "0 0 */2 * * ?",
  batchSize: 10,

  // A database cursor would do as well: the list is streamed, and never held in memory.
  async *produce(run) {
    console.log(`listing orders for ${run.id}`);
    for (let order = 1; order <= 100; order++) yield order;
  },

  async consume(order, claim) {
    await sleep(20, undefined, { signal: claim.signal });
    console.log(`promoted order ${order}`);
  },
});
console.log("waiting for runs");

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => job.close().then(() => client.close()));
