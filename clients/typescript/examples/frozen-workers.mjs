// Three workers add 1 to a balance in Redis, each under the lock. Some are frozen between their read and their write,
// until their lease has run out. It runs once with no guard and once with one.
//
//   REDIS_URL=redis://... node frozen-workers.mjs
import { fork } from "node:child_process";
import { once } from "node:events";
import { Redis } from "ioredis";
import { connect, LockLostError, StaleTokenError } from "tenure";
import { fenced } from "tenure/fence/redis";

const DEPOSITS_EACH = 3;
const [name, mode] = process.argv.slice(2);
const redis = new Redis(process.env.REDIS_URL, { keyPrefix: "frozen-workers:" });
await (name ? work() : compare());
await redis.quit();

async function work() {
  const client = await connect({ ttlMs: 1_500 });
  const say = (text, facts) => new Promise((resolve) => process.send({ text: `${name} ${text}`, ...facts }, resolve));
  let mustFreeze = name !== "C";

  async function deposit(store, lock) {
    const balance = Number(await store.call("GET", "balance"));
    await say(`reads ${balance}, with token ${lock.token}`, { freezes: mustFreeze });
    if (mustFreeze) process.kill(process.pid, "SIGSTOP");
    mustFreeze = false;
    await store.call("SET", "balance", balance + 1);
    await say(`writes ${balance + 1}`, { wrote: true });
  }

  for (let made = 0; made < DEPOSITS_EACH; ) {
    try {
      await client.withLock("balance", (lock) =>
        mode === "guarded" ? fenced(redis, lock, (tx) => deposit(tx, lock)) : deposit(redis, lock),
      );
      made++;
    } catch (error) {
      // The loss is reported only after the write has been made.
      if (error instanceof LockLostError) made++;
      else if (error instanceof StaleTokenError) await say("is refused by the guard, and starts again");
      else throw error;
    }
  }
  await client.close();
  process.disconnect();
}

async function compare() {
  const results = [await play("unguarded"), await play("guarded")];
  console.log(`\n${results.join("\n")}`);
}

async function play(mode) {
  await redis.del("balance", "tenure:fence");
  console.log(`\n${mode}`);
  const began = performance.now();
  const print = (text) => console.log(`  ${((performance.now() - began) / 1_000).toFixed(2)} s  ${text}`);
  let writes = 0;

  const workers = {};
  for (const name of ["A", "B", "C"]) {
    const worker = fork(import.meta.filename, [name, mode]);
    worker.on("message", ({ text, freezes, wrote }) => {
      print(freezes ? `${text}, and freezes` : text);
      if (wrote) writes++;
    });
    workers[name] = { worker, exited: once(worker, "exit") };
    await once(worker, "message");
  }
  await workers.C.exited;
  for (const name of ["B", "A"]) {
    print(`${name} wakes, long after its lease ran out`);
    workers[name].worker.kill("SIGCONT");
    await workers[name].exited;
  }
  const balance = Number(await redis.get("balance"));
  return `${mode}: ${writes} deposits, balance ${balance}, ${writes - balance} lost`;
}
