import { RedisServer } from "../../support/redis.mjs";
import { interleave, summarize, verdict } from "../report.mjs";
import { resultOf, startWorker } from "../rig.mjs";

/** Throughput with the three rules and without. The baseline has its own Redis, which nothing polls. */
export async function rules(rig, rounds) {
  const { address } = await rig.tenure();
  const redis = await RedisServer.start();
  const baseline = startWorker("unchecked-coordinator", { url: redis.url });
  try {
    const addresses = { with: address, without: (await baseline.waitFor(/listening on (\S+)/))[1] };
    // The checks are made once a batch, so they weigh most on a batch of one.
    for (const names of [256, 1]) {
      const work = { contender: "Tenure", work: "cycles", names, warmUpMs: 2_000, durationMs: 2_000 };
      const samples = await interleave(Object.keys(addresses), rounds, (side) =>
        resultOf(startWorker("locks", { ...work, address: addresses[side] })),
      );
      const result = summarize(`${names} in flight: lock cycles with the three rules and without`, samples);
      verdict("% of throughput lost", 100 * (1 - result.with.perSecond / result.without.perSecond), { atMost: 10 });
    }
  } finally {
    await Promise.all([baseline.stop(), redis.stop()]);
  }
}
