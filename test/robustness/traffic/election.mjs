import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../history/recorder.mjs";
import { pause } from "./locks.mjs";

const name = "election";
const LAST = "the last leader";
const CATCH_UP_MS = 20_000;
/** A namespace works differently while anything in it is watched, so all clients watch in the same part of each period. */
const [PERIOD_MS, WATCHED_MS] = [24_000, 8_000];

/** Every client campaigns and watches. At the end one leads and stays, and every watch must arrive at it. */
export function election({ witness, recorder, random, id, slot, stopping }) {
  const office = witness.client.election(name);
  const campaign = (value, last) =>
    witness.acquire(name, (onQueued) => office.campaign(value, { onQueued }), { value, last });
  const leaving = new AbortController();
  let view = null;
  let lastTerm;

  async function watchUntil(signal) {
    try {
      for await (view of office.watch({ signal })) {
        recorder.record("leader", { name, token: view && Number(view.token), value: view?.value });
      }
    } catch (error) {
      if (error !== signal.reason) throw error;
    }
  }

  async function watch() {
    while (!stopping.aborted) {
      const leftMs = Math.ceil(WATCHED_MS - (now() % PERIOD_MS));
      if (leftMs > 0) await watchUntil(AbortSignal.timeout(leftMs));
      else await sleep(100);
    }
    await watchUntil(leaving.signal);
  }
  const watching = watch();

  async function serve() {
    const term = await campaign(id);
    await pause(random.pick([50, 50, 100, 100, 300, 300, 1_000, 6_000]), [stopping, term.signal]);
    await witness.release(term);
  }

  return {
    tasks: [serve],
    async settle() {
      if (slot === 0) lastTerm = await campaign(LAST, true);
      const end = now() + CATCH_UP_MS;
      while (view?.value !== LAST && now() < end) await sleep(20);
      recorder.record("last view", { name, token: view && Number(view.token) });
    },
    async rest() {
      leaving.abort();
      await watching;
      if (lastTerm) await witness.release(lastTerm);
    },
  };
}
