// One contender doing one kind of work, in a process of its own. Prints its result as a line of JSON.
import { setTimeout as sleep } from "node:timers/promises";
import { contenders } from "../peers/clients.mjs";
import { fairness, percentile } from "../statistics.mjs";

const { work, contender, ...settings } = JSON.parse(process.argv[2]);
const open = () => contenders[contender](settings);
const report = (result) => console.log(JSON.stringify(result));

let lastName = 0;

/** Keeps `names` requests in flight, shared out among the clients. */
async function cycle(clients, names, ms) {
  const until = performance.now() + ms;
  let cycles = 0;
  const loop = async (_, index) => {
    const [client, own] = [clients[index % clients.length], `name/${process.pid}/${index}`];
    for (; performance.now() < until; cycles++)
      await (await client.acquire(settings.newNames ? `${own}/${++lastName}` : own)).release();
  };
  await Promise.all(Array.from({ length: names }, loop));
  return cycles;
}

/** Under load, a second client must wait for the first. */
async function expectExclusion(first, second) {
  if (first.excludes === false) return;
  const lock = await first.acquire("probe");
  const next = second.acquire("probe");
  if (await Promise.race([next, sleep(200)])) throw new Error(`${contender} let two clients in`);
  await lock.release();
  await (await next).release();
}

const works = {
  async cycles({ names, clients: count = 1, warmUpMs, durationMs }) {
    const [probe, ...clients] = await Promise.all(Array.from({ length: 1 + count }, open));
    await Promise.all([cycle(clients, names, warmUpMs), expectExclusion(clients[0], probe)]);
    const started = performance.now();
    const cycles = await cycle(clients, names, durationMs);
    report({ perSecond: (cycles * 1000) / (performance.now() - started) });
    await Promise.all([probe, ...clients].map((client) => client.close()));
  },

  async count({ names, durationMs }) {
    const client = await open();
    report({ cycles: await cycle([client], names, durationMs) });
    await client.close();
  },

  /** Each wait counts from when its request was due, so a stall shows in all that it delays. */
  async steady({ perSecond, warmUpMs, durationMs }) {
    const client = await open();
    const [started, waits, cycles] = [performance.now(), [], []];
    for (let index = 0; index < (perSecond * (warmUpMs + durationMs)) / 1000; index++) {
      const due = started + (index * 1000) / perSecond;
      while (performance.now() < due) await sleep(1);
      const granted = (lock) => {
        if (due >= started + warmUpMs) waits.push(performance.now() - due);
        return lock.release();
      };
      cycles.push(client.acquire(`steady/${index}`).then(granted));
    }
    await Promise.all(cycles);
    report({ p50WaitMs: percentile(waits, 0.5), p99WaitMs: percentile(waits, 0.99) });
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
