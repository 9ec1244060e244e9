import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../history/recorder.mjs";
import { Random } from "../random.mjs";
import { linkFaults } from "./links.mjs";
import { PROCESS_FAULTS } from "./processes.mjs";
import { storeFaults } from "./store.mjs";

/**
 * Runs two lanes of faults at once, so that they overlap. Redis's lane mostly rests for longer than a recovery, so that
 * grants flow between its faults, and sometimes strikes again within one.
 */
export async function injectFaults(stage, { seed, durationMs, faults: only }) {
  const { topology, maxTtlMs } = stage;
  const storeRestsMs = [1_500, ...[4_000, 6_000, 8_000].map((ms) => maxTtlMs + ms)];
  const lanes = {
    store: { faults: storeFaults(topology), restsMs: storeRestsMs, settle: () => topology.settled() },
    other: { faults: { ...PROCESS_FAULTS, ...linkFaults(topology) }, restsMs: [500, 1_200, 2_000] },
  };
  const endsAt = now() + durationMs;
  const run = async ([label, { faults, restsMs, settle }]) => {
    const kinds = Object.keys(faults).filter((kind) => only?.includes(kind) ?? true);
    if (kinds.length === 0) return;
    const random = new Random(seed, label);
    for (const kind of random.deal(kinds)) {
      if (now() >= endsAt) return;
      await faults[kind](stage, random, (details) => stage.recorder.record("fault", { kind, ...details }));
      stage.recorder.record("healed", { kind });
      await Promise.all([sleep(Math.max(0, Math.min(random.pick(restsMs), endsAt - now()))), settle?.()]);
    }
  };
  // Both lanes must have ended before the stage is taken down.
  const outcomes = await Promise.allSettled(Object.entries(lanes).map(run));
  for (const { status, reason } of outcomes) if (status === "rejected") throw reason;
}
