// A client that takes a lock only now and then.
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "tenure";
import { interleave, summarize, verdict } from "../report.mjs";
import { meterScripts, TTL_MS } from "../rig.mjs";
import { median } from "../statistics.mjs";

const PAUSE_MS = 400;
const WARM_UP_CYCLES = 500;
const CYCLES = 15;
const [IDLE, KEPT_OPEN] = ["Idle in between", "Holding another lock"];

async function measure({ address, redis }, keptOpen) {
  const client = await connect({ address, ttlMs: TTL_MS });
  const cycle = async () => (await client.acquire("sparse")).release();
  if (keptOpen) await client.acquire("sparse/other");
  for (let index = 0; index < WARM_UP_CYCLES; index++) await cycle();
  const times = [];
  // Sweeps and keepalives count too.
  const { calls } = await meterScripts(redis, async () => {
    while (times.length < CYCLES) {
      await sleep(PAUSE_MS);
      const started = performance.now();
      await cycle();
      times.push(performance.now() - started);
    }
  });
  await client.close();
  return { scriptsPerCycle: calls / CYCLES, medianMs: median(times) };
}

export async function sparse(rig, rounds) {
  const servers = await rig.tenure();
  const samples = await interleave([IDLE, KEPT_OPEN], rounds, (kind) => measure(servers, kind === KEPT_OPEN));
  const result = summarize(`One lock every ${PAUSE_MS} ms`, samples);
  verdict("scripts a cycle", result[IDLE].scriptsPerCycle, { atMost: 3 });
  verdict("time over that with the lease kept open", result[IDLE].medianMs / result[KEPT_OPEN].medianMs, {
    atMost: 1.25,
  });
}
