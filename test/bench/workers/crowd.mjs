// Many clients, each holding one lock and taking another once a second. For each line of input it prints, as JSON,
// what has happened since the last.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "tenure";

const { addresses, count, part, ttlMs } = JSON.parse(process.argv[2]);
const waitingSince = new Map();
const fresh = () => ({ grants: 0, locksLost: 0, longestWaitMs: 0 });
let tally = fresh();

async function join(index) {
  const client = await connect({ address: addresses.join(), ttlMs });
  const lock = await client.acquire(`held/${part}/${index}`);
  lock.signal.addEventListener("abort", () => tally.locksLost++);
  return client;
}

async function work(client, index) {
  for (await sleep((index * 1_000) / count); ; await sleep(1_000)) {
    waitingSince.set(index, performance.now());
    const lock = await client.acquire(`taken/${part}/${index}`);
    tally.longestWaitMs = Math.max(tally.longestWaitMs, performance.now() - waitingSince.get(index));
    waitingSince.delete(index);
    tally.grants++;
    await lock.release().catch(() => tally.locksLost++);
  }
}

const clients = [];
while (clients.length < count) {
  clients.push(...(await Promise.all(Array.from({ length: 20 }, (_, index) => join(clients.length + index)))));
}
clients.forEach(work);
console.log("ready");

for await (const label of createInterface({ input: process.stdin })) {
  const stillWaiting = [...waitingSince.values()].map((since) => performance.now() - since);
  console.log(label, JSON.stringify({ ...tally, longestWaitMs: Math.max(tally.longestWaitMs, ...stillWaiting) }));
  tally = fresh();
}
process.exit();
