// One process of the jobs benchmark. It says "ready", and does its role when a line comes in.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { connect } from "tenure";

const { role, contender, address, redisUrl, name, count, concurrency } = JSON.parse(process.argv[2]);
const connection = () => new Redis(redisUrl, { maxRetriesPerRequest: null });
const item = (id) => ({ id, note: "x".repeat(40) });
let consumed = 0;
let mostHeapBytes = 0;

function* items() {
  for (let id = 0; id < count; id++) {
    if (globalThis.gc && id % (count / 10) === 0) {
      globalThis.gc();
      mostHeapBytes = Math.max(mostHeapBytes, process.memoryUsage().heapUsed);
    }
    yield item(id);
  }
}

/** Each sets itself up, and returns what to do at the signal. */
const roles = {
  tenure: {
    async producer() {
      const job = await (await connect({ address })).job(name, { produce: items });
      return async () => job.wait((await job.trigger()).id);
    },
    async lister() {
      const job = await (await connect({ address })).job(name, { produce: items });
      return async () => {
        await job.trigger();
        while ((await job.runs())[0].state !== "consuming") await sleep(100);
        await job.cancel();
      };
    },
    async consumer() {
      await (await connect({ address })).job(name, { batchSize: 10, concurrency, consume: () => consumed++ });
    },
  },
  bullmq: {
    async producer() {
      const queue = new Queue(name, { connection: connection(), defaultJobOptions: { removeOnComplete: true } });
      await queue.waitUntilReady();
      return async () => {
        for (let id = 0; id < count; id += 1_000) {
          await queue.addBulk(Array.from({ length: 1_000 }, (_, index) => ({ name, data: item(id + index) })));
        }
        while ((await queue.getJobCountByTypes("waiting", "active")) > 0) await sleep(50);
      };
    },
    async consumer() {
      // As many items in hand as Tenure's batches give it.
      await new Worker(name, async () => void consumed++, {
        connection: connection(),
        concurrency: 10 * concurrency,
      }).waitUntilReady();
    },
  },
};

const act = await roles[contender][role]();
console.log("ready");
await once(process.stdin, "data");
const started = performance.now();
await act?.();
console.log(JSON.stringify({ ms: performance.now() - started, consumed, mostHeapBytes }));
process.exit();
