import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { connect } from "tenure";
import { Coordinator } from "../support/coordinator.mjs";
import { RedisServer } from "../support/redis.mjs";
import { jobs } from "./jobs.mjs";
import { runWorker, TTL_MS, takeover } from "./measures.mjs";
import { outages } from "./outages.mjs";
import { interleave, summarize, verdict } from "./report.mjs";
import { rules } from "./rules.mjs";

const PEERS = ["redlock", "redis-semaphore"];
const ALL = ["tenure", ...PEERS];

const benchmarks = {
  async throughput(servers, rounds) {
    const work = { ...servers, work: "cycles", names: 256, warmUpMs: 3_000, durationMs: 2_000 };
    const samples = await interleave(ALL, rounds, (contender) => runWorker({ ...work, contender }));
    const result = summarize("256 names in flight: lock cycles", samples);
    const best = Math.max(...PEERS.map((peer) => result[peer].perSecond));
    verdict("times the better peer", result.tenure.perSecond / best, { atLeast: 1.2 });
  },

  async contention(servers, rounds) {
    const work = { ...servers, work: "contention", clients: 32, holdMs: 1, warmUpMs: 1_000, durationMs: 4_000 };
    const tuned = "redlock, 10 ms poll";
    const samples = await interleave([...ALL, tuned], rounds, (contender) => runWorker({ ...work, contender }));
    const result = summarize("32 clients on one lock, 1 ms hold", samples);
    const best = Math.min(...PEERS.map((peer) => result[peer].p99WaitMs));
    verdict("fairness", result.tenure.fairness, { atLeast: 0.99 });
    verdict("p99 wait over the better peer's", result.tenure.p99WaitMs / best, { atMost: 0.1 });
    verdict(`p99 wait over that of ${tuned}`, result.tenure.p99WaitMs / result[tuned].p99WaitMs, { atMost: 0.1 });
  },

  async takeover(servers, rounds) {
    const cases = Object.fromEntries(ALL.map((contender) => [contender, { contender }]));
    cases["tenure, grace 0"] = { contender: "tenure", graceMs: 0 };
    const samples = await interleave(Object.keys(cases), Math.min(rounds, 2), (name) =>
      takeover({ ...servers, ...cases[name] }),
    );
    const result = summarize(`Takeover after SIGKILL, ${TTL_MS} ms TTL`, samples);
    verdict("ms past the default grace", result.tenure.ms - Math.floor(TTL_MS / 3), { atMost: 300 });
    verdict("ms with a grace of 0", result["tenure, grace 0"].ms, { atMost: 100 });
  },
};

const byDefault = Object.keys(benchmarks);
Object.assign(benchmarks, { jobs, outages, rules });

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "5" } },
  allowPositionals: true,
});
const chosen = positionals.length > 0 ? positionals : byDefault;
const unknown = chosen.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown) throw new Error(`no benchmark "${unknown}": choose from ${Object.keys(benchmarks).join(", ")}`);

const redis = await RedisServer.start();
const coordinator = await Coordinator.start({ redis, maxTtl: `${TTL_MS}ms` });
const [, redisVersion] = /redis_version:(\S+)/.exec(await redis.call("INFO", "server"));
console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}, Redis ${redisVersion}`);

// A Redis that has just started grants nothing until its recovery window has passed.
const first = await connect({ address: coordinator.address });
await first.withLock("first", () => {});
await first.close();

for (const name of chosen) {
  await benchmarks[name]({ redisUrl: redis.url, address: coordinator.address }, Number(values.rounds));
}
await coordinator.stop();
await redis.stop();
