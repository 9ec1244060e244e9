import { randomUUID } from "node:crypto";
import { connect } from "tenure";
import { interleave, summarize, verdict } from "../report.mjs";
import { resultOf, startWorker } from "../rig.mjs";

const ITEMS = 100_000;
const MIB = 1024 * 1024;

async function start(settings, flags = []) {
  const worker = startWorker("jobs", settings, flags);
  await worker.waitFor(/ready/);
  return () => {
    worker.child.stdin.write("go\n");
    return resultOf(worker);
  };
}

/** The longest gap between the renewals of a bystander's lease, beyond their interval. */
async function withBystander(address, work) {
  const client = await connect({ address, ttlMs: 900 });
  const lock = await client.acquire("bystander");
  let [last, longest] = [performance.now(), 0];
  client.on("deadline", () => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  });
  const result = await work();
  if (!lock.held) throw lock.signal.reason;
  await client.close();
  return { ...result, keepAliveDelayMs: longest - 300 };
}

async function share(settings) {
  const job = { ...settings, name: randomUUID(), count: ITEMS, concurrency: 4 };
  const [producer, ...consumers] = await Promise.all(
    ["producer", ...Array(4).fill("consumer")].map((role) => start({ ...job, role })),
  );
  const { ms, keepAliveDelayMs } = await withBystander(job.address, producer);
  const total = (await Promise.all(consumers.map((finish) => finish()))).reduce(
    (sum, { consumed }) => sum + consumed,
    0,
  );
  if (total !== ITEMS) throw new Error(`${job.contender} consumed ${total} of ${ITEMS} items`);
  return { itemsPerSecond: (ITEMS * 1_000) / ms, keepAliveDelayMs };
}

export async function jobs(rig, rounds) {
  const { address, redisUrl } = await rig.tenure();
  const servers = { address, redisUrl };
  const samples = await interleave(["tenure", "bullmq"], Math.min(rounds, 3), (contender) =>
    share({ ...servers, contender }),
  );
  const result = summarize(`${ITEMS} items, listed and then consumed by 4 workers`, samples);
  verdict("times BullMQ", result.tenure.itemsPerSecond / result.bullmq.itemsPerSecond, { atLeast: 1 });
  verdict("ms that a bystander's keepalive was late", result.tenure.keepAliveDelayMs, { atMost: 100 });

  const heaps = await interleave([ITEMS, 10 * ITEMS], 1, async (count) => {
    const lister = await start({ ...servers, contender: "tenure", role: "lister", name: randomUUID(), count }, [
      "--expose-gc",
    ]);
    const { mostHeapBytes, keepAliveDelayMs } = await withBystander(servers.address, lister);
    return { heapMiB: mostHeapBytes / MIB, keepAliveDelayMs };
  });
  const memory = summarize("The producer of a streamed list, by its length", heaps);
  verdict("heap with ten times the items", memory[10 * ITEMS].heapMiB / memory[ITEMS].heapMiB, { atMost: 1.2 });
}
