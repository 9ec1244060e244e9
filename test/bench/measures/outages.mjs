import { randomUUID } from "node:crypto";
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "tenure";
import { initialise } from "../../support/redis.mjs";
import { startSentinelSet } from "../peers/sentinels.mjs";
import { interleave, summarize, verdict } from "../report.mjs";
import { resultOf, startCounting, startWorker, TTL_MS } from "../rig.mjs";

const CLIENTS = 2_000;
const PROCESSES = 4;
/** Two thirds of the default grace. */
const RESUME_MS = Math.floor((TTL_MS * 2) / 9);

const idleMs = () => cpus().reduce((sum, { times }) => sum + times.idle, 0);

export async function outages(rig, rounds) {
  const samples = {};
  for (let round = 0; round < Math.min(rounds, 3); round++) {
    for await (const [name, figures] of killInTurn(rig)) samples[name] = [...(samples[name] ?? []), figures];
    await rig.giveBack();
  }
  const { nothing: _control, ...faults } = summarize(`${CLIENTS} clients, by what was killed`, samples);
  for (const [name, { longestWaitMs }] of Object.entries(faults)) {
    verdict(`locks lost with a ${name}`, Math.max(...samples[name].map(({ locksLost }) => locksLost)), { atMost: 0 });
    verdict(`longest wait in ms on losing a ${name}`, longestWaitMs, { atMost: 2_000 });
  }
}

/** The coordinator's part of `outages`: how soon one that has just started takes in all the clients of another. */
export async function resumes(rig, rounds) {
  const samples = await interleave([CLIENTS], rounds, async (count) => {
    const coordinators = [await rig.coordinator(), await rig.coordinator()];
    const addresses = coordinators.map(({ address }) => address);
    const movers = rig.borrow(startWorker("movers", { addresses, namespace: randomUUID(), count }));
    await movers.waitFor(/^ready/m);
    await coordinators[0].stop();
    const result = await resultOf(movers);
    await rig.giveBack();
    return result;
  });
  const { lastMs } = summarize("resumes on new connections, by clients", samples)[CLIENTS];
  verdict("resumes that failed", Math.max(...samples[CLIENTS].map(({ failed }) => failed)), { atMost: 0 });
  verdict("ms until the last, within two thirds of the grace", lastMs, { atMost: RESUME_MS });
}

/** Kills one server after another under a crowd, and watches each death for longer than a lease lasts. */
async function* killInTurn(rig) {
  const redis = await startSentinelSet((server) => rig.borrow(server));
  await initialise(redis.url);
  const coordinators = [await rig.coordinator({ redis }), await rig.coordinator({ redis })];
  const crowd = rig.borrow(startCrowd(coordinators.map(({ address }) => address)));
  await crowd.ready;
  await sleep(2_000);
  await crowd.tally();

  const kills = {
    nothing: () => {},
    replica: () => redis.replicas[0].stop(),
    Sentinel: () => redis.sentinels[0].stop(),
    "coordinator with half the clients": () => coordinators[0].stop(),
    async "coordinator with all of them"() {
      await coordinators[0].restart();
      // A coordinator that joined only after the kill would wait for the dead one.
      const client = await connect({ address: coordinators[0].address });
      await client.withLock("joined", () => {});
      await client.close();
      await coordinators[1].stop();
    },
  };
  for (const [name, kill] of Object.entries(kills)) {
    await kill();
    const idleBefore = idleMs();
    await sleep(RESUME_MS);
    const idleCores = (idleMs() - idleBefore) / RESUME_MS;
    await sleep(TTL_MS + 1_000 - RESUME_MS);
    yield [name, { ...(await crowd.tally()), idleCores }];
  }
}

/** In several processes, since clients do not queue for one event loop in life. */
function startCrowd(addresses) {
  const count = CLIENTS / PROCESSES;
  const workers = Array.from({ length: PROCESSES }, (_, part) => startCounting("crowd", { addresses, count, part }));
  const all = (act) => Promise.all(workers.map(act));
  return {
    ready: all((worker) => worker.waitFor(/^ready/m)),
    stop: () => all((worker) => worker.stop()),
    async tally() {
      return (await all((worker) => worker.tally())).reduce((sum, part) => ({
        grants: sum.grants + part.grants,
        locksLost: sum.locksLost + part.locksLost,
        longestWaitMs: Math.max(sum.longestWaitMs, part.longestWaitMs),
      }));
    },
  };
}
