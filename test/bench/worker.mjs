// One contender doing one kind of work, in a process of its own. Prints its result as a line of JSON.
import { setTimeout as sleep } from "node:timers/promises";
import { contenders } from "./contenders.mjs";
import { fairness, percentile } from "./statistics.mjs";

const { work, contender, ...settings } = JSON.parse(process.argv[2]);
const open = () => contenders[contender](settings);
const report = (result) => console.log(JSON.stringify(result));

const works = {
  async cycles({ names, warmUpMs, durationMs }) {
    const client = await open();
    const measure = async (ms) => {
      const started = performance.now();
      let cycles = 0;
      const loop = async (_, index) => {
        for (const name = `name/${index}`; performance.now() < started + ms; cycles++) {
          await (await client.acquire(name)).release();
        }
      };
      await Promise.all(Array.from({ length: names }, loop));
      return (cycles * 1000) / (performance.now() - started);
    };
    await measure(warmUpMs);
    report({ perSecond: await measure(durationMs) });
    await client.close();
  },

  async contention({ clients: count, holdMs, warmUpMs, durationMs }) {
    const clients = await Promise.all(Array.from({ length: count }, open));
    const started = performance.now() + warmUpMs;
    const waits = [];
    let inside = 0;
    const loop = async (client) => {
      let turns = 0;
      while (performance.now() < started + durationMs) {
        const asked = performance.now();
        const lock = await client.acquire("contended");
        const granted = performance.now();
        if (++inside > 1) throw new Error(`${contender} let two clients in`);
        // A wait that the end of the run cuts short still counts, or starvation would not show.
        if (granted >= started) waits.push(granted - asked);
        if (granted >= started && granted < started + durationMs) turns++;
        await sleep(holdMs);
        inside--;
        await lock.release();
      }
      return turns;
    };
    const turns = await Promise.all(clients.map(loop));
    const perSecond = (turns.reduce((sum, each) => sum + each) * 1000) / durationMs;
    report({ perSecond, fairness: fairness(turns), p99WaitMs: percentile(waits, 0.99) });
    await Promise.all(clients.map((client) => client.close()));
  },

  /** Holds until killed. */
  async hold({ name }) {
    await (await open()).acquire(name);
    report({ holding: true });
    await sleep(60_000);
  },

  async wait({ name }) {
    const client = await open();
    const granted = client.acquire(name);
    await sleep(100);
    report({ waiting: true });
    const lock = await granted;
    report({ grantedAt: String(process.hrtime.bigint()) });
    await lock.release();
    await client.close();
  },
};

await works[work](settings);
